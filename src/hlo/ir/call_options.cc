#include "hlo/ir/call_options.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/number_text.h"
#include "core/scanner.h"

namespace xlatool {
namespace {

class DictionaryReader {
 public:
  explicit DictionaryReader(std::string_view text) : in_(text) {}

  absl::StatusOr<Json> Read() {
    Json options = Dictionary();
    if (!in_.AtEnd()) in_.Expected("the end");
    if (!in_.ok()) return Error("its backend_config is damaged: ", in_.cause());
    return options;
  }

 private:
  Json Dictionary() {
    const Scanner::Nested nested(in_);
    Json options{Json::Object()};
    in_.Expect('{');
    in_.ListUntil('}', [&] {
      const std::string key(in_.Peek() == '"' ? Quoted() : in_.Word("the name of an option"));
      options.Add(key, in_.Accept('=') ? Value() : Json(true));
    });
    return options;
  }

  Json Value() {
    if (in_.Peek() == '{') return Dictionary();
    if (in_.Peek() == '"') return MlirUnescaped(Quoted());
    const std::string_view text = UpToSeparator();
    const std::string_view untyped = Trim(text.substr(0, text.find(':')));
    if (untyped == "true" || untyped == "false") return untyped == "true";
    if (const std::optional<int64_t> integer = ParseInteger(untyped)) return *integer;
    // Hexadecimal digits are the bits of a float, not its value.
    const std::optional<double> real = Contains(untyped, "x") ? std::nullopt : ParseDouble(untyped);
    return real ? Json(*real) : Json(text);
  }

  // Returns what lies between the quotes, with its escapes.
  std::string_view Quoted() {
    const std::string_view rest = in_.Rest();
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    if (end >= rest.size()) {
      in_.Fail("a string has no end");
      return {};
    }
    in_.Seek(in_.Offset() + end + 1);
    return rest.substr(1, end - 1);
  }

  // Reads up to the next comma or closing brace that lies outside all brackets and strings.
  std::string_view UpToSeparator() {
    const size_t start = in_.Offset();
    for (int depth = 0; !in_.AtEnd();) {
      const char next = in_.Peek();
      if (depth == 0 && (next == ',' || next == '}')) break;
      if (next == '"') {
        Quoted();
      } else if (!in_.Accept("->")) {
        in_.Accept(next);
        depth += Contains("<[({", {&next, 1}) - Contains(">])}", {&next, 1});
      }
    }
    return Trim(in_.text().substr(start, in_.position() - start));
  }

  Scanner in_;
};

// JSON has a colon after its first key, and that key is in quotes.
bool IsDictionary(std::string_view config) {
  Scanner in(config);
  if (!in.Accept('{')) return false;
  if (in.Peek() != '"') return true;
  in.String();
  return in.Peek() != ':';
}

}  // namespace

absl::StatusOr<Json> CallOptions(Attributes attributes) {
  const std::string_view config = attributes.backend_config();
  if (config.empty()) return Json();
  if (IsDictionary(config)) return DictionaryReader(config).Read();
  return ParseJson(MemoryBytes(std::string(config), "backend_config"));
}

std::string MlirUnescaped(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    if (text[i] != '\\' || digits.empty()) {
      bytes += text[i];
    } else if (digits.size() == 2 && std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      bytes += static_cast<char>(*ParseInteger<uint8_t>(digits, 16));
      i += 2;
    } else {
      bytes += text[++i];
    }
  }
  return bytes;
}

}  // namespace xlatool
