#include "message/parser_base.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/number_text.h"
#include "core/parallel.h"

namespace xlatool {
namespace {

constexpr size_t kLongestToken = 1024;

bool IsTokenChar(char c) { return IsWordChar(c) || c == '.' || c == '-' || c == '+'; }

template <class Float>
std::optional<Float> ParseFloat(std::string_view token) {
  const char* const end = token.data() + token.size();
  Float value = 0;
  const char* const stop = ScanFloat(token.data(), end, value);
  if (stop && (stop == end || (stop + 1 == end && (*stop | 32) == 'f'))) return value;
  return std::nullopt;
}

std::optional<uint64_t> ParseMagnitude(std::string_view digits, Syntax syntax) {
  if (digits.empty() || !IsDigit(digits[0])) return std::nullopt;
  if (syntax == Syntax::kText) {
    if (ConsumePrefix(digits, "0x") || ConsumePrefix(digits, "0X"))
      return ParseInteger<uint64_t>(digits, 16);
    return ParseInteger<uint64_t>(digits, digits[0] == '0' ? 8 : 10);
  }
  if (const auto exact = ParseInteger<uint64_t>(digits)) return exact;
  const auto real = ParseFloat<double>(digits);  // JSON may spell an integer 1e3 or 1.0.
  if (!real || *real != std::floor(*real) || *real > 0x1p53) return std::nullopt;
  return static_cast<uint64_t>(*real);
}

// Returns the wire representation of `token`, or nullopt if it is not a valid value of `field`.
std::optional<uint64_t> ParseScalar(const Field& field, std::string_view token, Syntax syntax) {
  const Kind kind = field.kind;
  if (kind == Kind::kFloat) {
    const auto value = ParseFloat<float>(token);
    return value ? std::optional<uint64_t>(std::bit_cast<uint32_t>(*value)) : std::nullopt;
  }
  if (kind == Kind::kDouble) {
    const auto value = ParseFloat<double>(token);
    return value ? std::optional(std::bit_cast<uint64_t>(*value)) : std::nullopt;
  }
  if (kind == Kind::kBool) {
    if (token == "true" || token == "True" || token == "t" || token == "1") return 1;
    if (token == "false" || token == "False" || token == "f" || token == "0") return 0;
    return std::nullopt;
  }
  if (field.enumeration) {
    const auto named = field.enumeration->numbers.find(token);
    if (named != field.enumeration->numbers.end())
      return static_cast<uint64_t>(int64_t{named->second});
  }
  const bool negative = ConsumePrefix(token, "-");
  const std::optional<uint64_t> magnitude = ParseMagnitude(token, syntax);
  const bool narrow = kind == Kind::kInt32 || kind == Kind::kUint32 || kind == Kind::kSint32 ||
                      kind == Kind::kEnum || WireTypeOf(kind) == WireType::kFixed32;
  const uint64_t all_ones = narrow ? UINT32_MAX : UINT64_MAX;
  uint64_t most = all_ones / 2 + negative;
  if (IsUnsigned(kind)) most = negative ? 0 : all_ones;
  if (!magnitude || *magnitude > most) return std::nullopt;
  const uint64_t value = negative ? -*magnitude : *magnitude;
  return kind == Kind::kSint32 || kind == Kind::kSint64 ? (value << 1) ^ -(value >> 63) : value;
}

void AppendWire(std::string& out, Kind kind, uint64_t value) {
  switch (WireTypeOf(kind)) {
    case WireType::kFixed32: return AppendRaw(out, static_cast<uint32_t>(value));
    case WireType::kFixed64: return AppendRaw(out, value);
    default: return AppendVarint(out, value);
  }
}

std::string BadValueMessage(const Field& field, std::string_view token) {
  if (field.enumeration) {
    std::vector<std::string> names;
    for (const auto& [number, name] : field.enumeration->names) names.push_back(name);
    return Cat(field.enumeration->name, " has no value ", Quote(token), DidYouMean(token, names));
  }
  const char* wanted = "an integer within its range";
  if (field.kind == Kind::kBool) wanted = "true or false";
  if (field.kind == Kind::kFloat || field.kind == Kind::kDouble) wanted = "a number";
  return Cat(field.name, " takes ", wanted, ", not ", Quote(token));
}

bool HasSeparatorAt(const char* at, const char* end, std::string_view separator) {
  return static_cast<size_t>(end - at) > separator.size() &&
         std::memcmp(at, separator.data(), separator.size()) == 0;
}

// Does the work of EncodeRun for up to 64 unquoted floats, which it appends in one step.
const char* EncodeFloats(const char* at, const char* stop, const char* end,
                         std::string_view separator, std::string& out) {
  std::array<float, 64> values{};
  size_t count = 0;
  for (; count < values.size() && stop > at && HasSeparatorAt(at, end, separator); ++count) {
    const char* const after = ScanFloat(at + separator.size(), end, values[count]);
    if (!after || after == end || *after != separator[0]) break;
    at = after;
  }
  out.append(reinterpret_cast<const char*>(values.data()), count * sizeof(float));
  return at;
}

// Encodes `separator value separator value ...` from `at`, until `stop` or any other text. A value
// counts only if the separator's first character follows it. Returns where it stopped.
const char* EncodeRun(const char* at, const char* stop, const char* end, std::string_view separator,
                      const Field& field, Syntax syntax, std::string& out) {
  while (stop > at && HasSeparatorAt(at, end, separator)) {
    if (field.kind == Kind::kFloat) {
      const char* const before = std::exchange(at, EncodeFloats(at, stop, end, separator, out));
      if (at != before) continue;
    }
    const char* start = at + separator.size();
    const bool quoted = syntax == Syntax::kJson && *start == '"';
    const char* after = std::find_if_not(start += quoted, end, IsTokenChar);
    const std::optional<uint64_t> bits = ParseScalar(field, {start, after}, syntax);
    if (!bits || (quoted && (after == end || *after++ != '"'))) break;
    if (after == end || *after != separator[0]) break;
    AppendWire(out, field.kind, *bits);
    at = after;
  }
  return at;
}

}  // namespace

ParserBase::ParserBase(const Bytes& text, const ParseRequest& request, Syntax syntax)
    : window_(text), out_(text.name()), request_(request), syntax_(syntax) {}

char ParserBase::Peek() {
  bool in_comment = false;
  while (ok()) {
    const std::string_view text = window_.At(position_, 1);
    if (text.empty()) break;
    for (const char c : text) {
      in_comment = in_comment ? c != '\n' : c == '#' && syntax_ == Syntax::kText;
      if (!in_comment && !IsSpace(c)) return c;
      ++position_;
    }
  }
  return '\0';
}

bool ParserBase::Accept(char c) {
  if (Peek() != c) return false;
  ++position_;
  return true;
}

void ParserBase::Expect(char c) {
  if (!Accept(c)) Expected(Quote({&c, 1}));
}

std::string_view ParserBase::PeekToken() {
  if (!IsTokenChar(Peek())) return {};
  const std::string_view text = window_.At(position_, kLongestToken).substr(0, kLongestToken);
  const std::string_view token(text.begin(),
                               std::find_if_not(text.begin(), text.end(), IsTokenChar));
  if (token.size() == kLongestToken)
    FailAt(position_, Cat("a name or number has ", kLongestToken, " characters or more"));
  return token;
}

void ParserBase::ReadString(absl::FunctionRef<void(std::string_view)> use) {
  constexpr size_t kLongestEscape = 12;
  const char quote = Peek();
  if (quote != '"' && (quote != '\'' || syntax_ == Syntax::kJson))
    return Expected("a quoted string");
  const uint64_t start = position_++;
  for (std::string piece; ok(); piece.clear()) {
    const std::string_view text = window_.At(position_, 2 * kLongestEscape).substr(0, 64 * kKiB);
    // An escape that starts before `safe` is complete in `text`, unless the file ends inside it.
    const size_t safe =
        text.size() >= 2 * kLongestEscape ? text.size() - kLongestEscape : text.size();
    size_t i = 0;
    while (i < safe && text[i] != quote && text[i] != '\n') {
      if (text[i] != '\\') {
        piece += text[i++];
      } else if (const size_t used = DecodeCEscape(text.substr(i), piece)) {
        i += used;
      } else {
        return FailAt(position_ + i, "invalid escape sequence");
      }
    }
    if (text.empty() || (i < safe && text[i] == '\n'))
      return FailAt(start, "this string never ends");
    const bool closed = i < safe;
    position_ += i + closed;
    if (!piece.empty()) use(piece);
    if (closed) return;
  }
}

std::string ParserBase::ReadShortString() {
  std::string text;
  ReadString([&](std::string_view piece) {
    text += piece;
    if (text.size() > kMaxHeaderBytes) FailAtLimit("this string is too long");
  });
  return text;
}

void ParserBase::FailAt(uint64_t offset, std::string cause) {
  if (ok()) failure_ = {offset, false, std::move(cause)};
}

void ParserBase::FailAtLimit(std::string cause) {
  if (ok()) failure_ = {position_, false, std::move(cause), absl::StatusCode::kResourceExhausted};
}

void ParserBase::Expected(std::string_view what) {
  if (AtEnd())
    return FailAt(position_, Cat("expected ", what, ", but the file ends here: it is cut short"));
  std::string found(PeekToken());
  if (found.empty()) found = Peek();
  FailAt(position_, Cat("expected ", what, ", found ", Quote(found)));
}

void ParserBase::Nested(absl::FunctionRef<void()> body) {
  if (depth_ >= kMaxNesting)
    return FailAtLimit(Cat("nested more than ", kMaxNesting, " levels deep"));
  ++depth_;
  body();
  --depth_;
}

const Field* ParserBase::LookUpField(const MessageType& type, std::string_view name,
                                     uint64_t offset) {
  if (const Field* field = type.Find(name); field || !ok()) return field;
  std::string snake_case;
  for (const char c : name)
    snake_case +=
        c >= 'A' && c <= 'Z' ? std::string{'_', static_cast<char>(c | 32)} : std::string{c};
  if (const Field* field = type.Find(snake_case)) return field;
  const bool retired = type.retired.contains(snake_case);
  if (retired || request_.skip_unknown) {
    std::vector<std::string>& skipped = retired ? result_.retired : result_.unknown;
    const std::string full = Cat(type.short_name(), ".", name);
    if (skipped.size() < 20 && std::find(skipped.begin(), skipped.end(), full) == skipped.end())
      skipped.push_back(full);
    return nullptr;
  }
  std::vector<std::string> names;
  names.reserve(type.fields.size());
  for (const Field& field : type.fields)
    names.push_back(syntax_ == Syntax::kJson ? field.json_name : field.name);
  FailAt(offset, Cat(type.name, " has no field ", Quote(name), DidYouMean(name, names),
                     "\nif it is from a newer release, give --schema FILE.desc, or drop it with "
                     "--allow-loss"));
  failure_.unknown_outer_field = depth_ == 0;
  return nullptr;
}

void ParserBase::CheckNotDuplicate(const Field& field, SeenFields& seen, uint64_t offset) {
  if (field.repeated) return;
  for (const Field* other : seen) {
    if (other == &field) FailAt(offset, Cat(field.name, " is given twice"));
    if (field.oneof >= 0 && other->oneof == field.oneof)
      FailAt(offset, Cat(field.name, " and ", other->name, " exclude each other"));
  }
  seen.push_back(&field);
}

void ParserBase::ReadScalar(const Field& field) {
  const bool quoted = Peek() == '"' && syntax_ == Syntax::kJson;
  const uint64_t start = position_;
  if (quoted) {
    WriteScalar(field, ReadShortString(), start);
  } else {
    const std::string_view token = PeekToken();
    if (token.empty()) return Expected(Cat("a value for ", field.name));
    position_ += token.size();
    WriteScalar(field, token, start);
  }
  // Try ReadRun only every 64 values, so that short or irregular lists rarely reach it.
  if (list_ && ++list_length_ % 64 == 0 && start - last_value_end_ <= kLongestToken) {
    ReadRun(field, std::string(ReadPayload(window_, {last_value_end_, start})));
  }
  last_value_end_ = position_;
}

void ParserBase::WriteScalar(const Field& field, std::string_view token, uint64_t offset) {
  const std::optional<uint64_t> value = ParseScalar(field, token, syntax_);
  if (!value) return FailAt(offset, BadValueMessage(field, token));
  if (!field.repeated && !field.has_presence && *value == 0) return;
  if (!field.packed) {
    AppendTag(out_.buffer(), field.number, WireTypeOf(field.kind));
  } else if (list_ != &field) {
    out_.Begin(field.number);
    list_ = &field;
    list_length_ = 0;
  }
  AppendWire(out_.buffer(), field.kind, *value);
  out_.Spill();
}

// Cuts a block of text at separators and encodes the pieces in parallel. A piece counts only if
// all before it were encoded to their ends, which proves that the cut was at a real separator.
void ParserBase::ReadRun(const Field& field, const std::string& separator) {
  constexpr size_t kPiece = 128 * kKiB, kPieces = 16;
  run_outputs_.resize(kPieces);
  for (size_t wanted = 8 * kKiB; ok() && !separator.empty() && out_.status().ok();
       wanted = std::min(4 * wanted, kPiece * kPieces)) {
    const std::string_view text = window_.At(position_, wanted).substr(0, wanted);
    const size_t count = std::max<size_t>(text.size() / kPiece, 1);
    std::array<size_t, kPieces + 1> cuts{};
    std::array<size_t, kPieces> reached{};
    for (size_t i = 1; i <= count; ++i) {
      cuts[i] = i == count ? text.size() : std::min(text.find(separator, i * kPiece), text.size());
    }
    window_.Fail(ParallelFor(count, [&](size_t i) {
      // The previous block is written out while the other threads encode this one.
      if (i == 0) out_.Spill();
      std::string out = std::move(run_outputs_[i]);  // A local avoids false sharing.
      out.clear();
      reached[i] = EncodeRun(text.data() + cuts[i], text.data() + cuts[i + 1],
                             text.data() + text.size(), separator, field, syntax_, out) -
                   text.data();
      run_outputs_[i] = std::move(out);
      return absl::OkStatus();
    }));
    size_t done = 0;
    for (size_t i = 0; i < count && done == cuts[i]; done = reached[i++])
      out_.buffer() += run_outputs_[i];
    position_ += done;
    if (done + 2 * kLongestToken < wanted) break;
  }
  out_.Spill();
}

void ParserBase::EndList(const Field* next) {
  if (!list_ || list_ == next) return;
  list_ = nullptr;
  out_.End();
}

void ParserBase::EndString(const Field& field) {
  if (field.repeated || field.has_presence) {
    out_.End();
  } else {
    out_.EndUnlessEmpty();
  }
}

const MessageType* ParserBase::TypeOfUrl(std::string_view url, uint64_t offset) {
  const absl::StatusOr<const MessageType*> type = FindType(url.substr(url.rfind('/') + 1));
  if (!type.ok())
    FailAt(offset, Cat(type.status().message(), "\ngive its definition with --schema FILE.desc"));
  return type.value_or(nullptr);
}

absl::StatusOr<ParsedMessage> ParserBase::Finish() {
  RETURN_IF_ERROR(window_.status());
  if (!ok()) {
    if (!request_.failure)
      return WithCode(failure_.code, window_.bytes().ErrorAtText(failure_.offset, failure_.cause));
    *request_.failure = failure_;
    return absl::Status(failure_.code, failure_.cause);
  }
  result_.message.type = &request_.type;
  ASSIGN_OR_RETURN(result_.message.bytes, out_.Finish());
  return std::move(result_);
}

}  // namespace xlatool
