// What --output-dir expands, for paths that no shell has seen.
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "core/registry.h"
#include "io/output_directory.h"

namespace xlatool {
namespace {

absl::StatusOr<std::string> Variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (!value) return Error("the output folder needs $", Printable(name), ", which is not set");
  return value;
}

// From /etc/passwd, since getpwnam needs shared libraries even in a static binary.
absl::StatusOr<std::string> HomeOf(const std::string& user) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen("/etc/passwd", "re"), close);
  while (const passwd* entry = file ? fgetpwent(file.get()) : nullptr) {
    if (entry->pw_name == user) return entry->pw_dir;
  }
  return Error("the output folder starts with ~", Printable(user), ", but there is no such user");
}

absl::StatusOr<std::string> ExpandHome(std::string directory) {
  if (!directory.starts_with('~')) return directory;
  const size_t end = std::min(directory.find('/'), directory.size());
  ASSIGN_OR_RETURN(const std::string home,
                   end == 1 ? Variable("HOME") : HomeOf(directory.substr(1, end - 1)));
  return directory.replace(0, end, home);
}

absl::StatusOr<std::string> ExpandVariables(std::string directory) {
  for (size_t at = 0; (at = directory.find('$', at)) != std::string::npos;) {
    const bool braced = directory.compare(at + 1, 1, "{") == 0;
    const size_t start = at + 1 + braced;
    size_t end = start;
    while (end < directory.size() && IsWordChar(directory[end])) ++end;
    if (end == start || IsDigit(directory[start]) ||
        (braced && directory.compare(end, 1, "}") != 0)) {
      ++at;
      continue;
    }
    ASSIGN_OR_RETURN(const std::string value, Variable(directory.substr(start, end - start)));
    directory.replace(at, end + braced - at, value);
    at += value.size();
  }
  return directory;
}

// XLA's dump flags take these two words, in any case, for Bazel's folder of test outputs.
absl::StatusOr<std::string> ExpandTestOutputs(std::string directory) {
  const size_t end = std::min(directory.find('/'), directory.size());
  const std::string first = Lower(directory.substr(0, end));
  if (first != "sponge" && first != "test_undeclared_outputs_dir") return directory;
  ASSIGN_OR_RETURN(const std::string outputs, Variable("TEST_UNDECLARED_OUTPUTS_DIR"));
  return directory.replace(0, end, outputs);
}

const Registration<DirectoryExpander> kHome({"home", "~ and ~USER", 0, ExpandHome});
const Registration<DirectoryExpander> kVariables({"environment", "$VAR and ${VAR}", 1,
                                                  ExpandVariables});
const Registration<DirectoryExpander> kTestOutputs(
    {"sponge", "sponge and test_undeclared_outputs_dir, as $TEST_UNDECLARED_OUTPUTS_DIR", 2,
     ExpandTestOutputs});

}  // namespace
}  // namespace xlatool
