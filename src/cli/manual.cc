#include "cli/manual.h"

#include "cli/help.h"
#include "version.h"

namespace xlatool {
namespace {

std::string Roff(std::string_view text) {
  return Cat("\\&", Join(Split(Join(Split(text, '\\'), "\\e"), '-'), "\\-"), "\n");
}

std::string RoffList(const std::vector<Parameter>& parameters) {
  return Join(parameters, "", [](const Parameter& p) {
    return Cat(".TP\n\\fB", Roff(Spelling(p)), "\\fR", Roff(p.help));
  });
}

std::string MarkdownTable(const std::vector<Parameter>& parameters) {
  if (parameters.empty()) return "";
  const auto cell = [](std::string_view text) { return Join(Split(text, '|'), "\\|"); };
  return Cat("\n| Parameter | Meaning |\n|---|---|\n",
             Join(parameters, "", [&](const Parameter& p) {
               return Cat("| `", cell(Spelling(p)), "` | ", cell(p.help), " |\n");
             }));
}

}  // namespace

std::string ManualPage() {
  std::string page =
      Cat(".TH XLATOOL 1 \"\" \"xlatool " XLATOOL_VERSION "\"\n.SH NAME\n",
          "xlatool \\- open, convert, show, compare and run what XLA dumps\n.SH SYNOPSIS\n",
          "xlatool COMMAND [OPTIONS]\n.SH DESCRIPTION\n", Roff(kConventions), ".SH COMMANDS\n");
  for (const Command& command : Registry<Command>::All()) {
    Append(page, ".SS ", Roff(Usage(command)), Roff(Cat(command.summary, ". ", command.details)),
           ".PP\n.RS\n.nf\n", Join(command.examples, "", Roff), ".fi\n.RE\n",
           RoffList(command.parameters));
  }
  return Cat(page, ".SH OPTIONS FOR READING FILES\n", RoffList(InputParameters()),
             ".SH OPTIONS FOR SCRIPTS AND NOTEBOOKS\n", RoffList(QuestionParameters()),
             ".SH OPTIONS OF ALL COMMANDS\n", RoffList(GlobalParameters()));
}

std::string MarkdownReference() {
  std::string page =
      Cat("# Commands\n\nThis page is the output of `xlatool help --format markdown`.\n\n",
          kConventions, "\n\n## Options of all commands\n", MarkdownTable(GlobalParameters()),
          "\n## Options for reading files\n", MarkdownTable(InputParameters()),
          "\n## Options for scripts and notebooks\n", MarkdownTable(QuestionParameters()));
  for (const Command& command : Registry<Command>::All()) {
    Append(page, "\n## ", command.name, "\n\n", command.summary, ".",
           command.details.empty() ? "" : " ", command.details, "\n\n    ", Usage(command), "\n",
           MarkdownTable(command.parameters),
           command.reads_files ? "\nIt also takes the options for reading files.\n" : "",
           command.is_question ? "\nIt also takes the options for scripts and notebooks.\n" : "",
           "\n```sh\n", Join(command.examples, "\n"), "\n```\n");
  }
  return page;
}

}  // namespace xlatool
