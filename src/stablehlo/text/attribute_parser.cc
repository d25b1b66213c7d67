#include "stablehlo/text/attribute_parser.h"

#include <algorithm>

#include "stablehlo/text/tokens.h"

namespace xlatool::stablehlo {
namespace {

using Kind = Attribute::Kind;

bool IsOwnDialect(std::string_view name) {
  const std::string_view dialect = name.substr(0, name.find('.'));
  return dialect == "stablehlo" || dialect == "mhlo" || dialect == "chlo";
}

// The fields that one of the three lists of a convolution's labels gives.
struct LabelKeys {
  char first_label, second_label;
  std::string_view first, second, spatial;
};

constexpr LabelKeys kInputLabels{'b', 'f', "input_batch_dimension", "input_feature_dimension",
                                 "input_spatial_dimensions"};
constexpr LabelKeys kKernelLabels{'i', 'o', "kernel_input_feature_dimension",
                                  "kernel_output_feature_dimension", "kernel_spatial_dimensions"};
constexpr LabelKeys kOutputLabels{'b', 'f', "output_batch_dimension", "output_feature_dimension",
                                  "output_spatial_dimensions"};

void ReadLabels(Scanner& in, Tree& tree, const LabelKeys& keys, Entries& fields) {
  const size_t start = in.Offset();
  std::vector<std::pair<int64_t, int64_t>> spatial;  // Each label with its dimension.
  int64_t dim = 0;
  in.Expect('[');
  in.ListUntil(']', [&] {
    if (in.Accept(keys.first_label)) {
      fields.push_back({keys.first, tree.Integer(dim)});
    } else if (in.Accept(keys.second_label)) {
      fields.push_back({keys.second, tree.Integer(dim)});
    } else {
      spatial.emplace_back(in.Integer(), dim);
    }
    ++dim;
  });
  std::ranges::sort(spatial);
  Index dims;
  for (const auto& [label, place] : spatial) {
    if (label != std::ssize(dims)) in.FailAt(start, "spatial labels count from 0, without gaps");
    dims.push_back(place);
  }
  fields.push_back({keys.spatial, tree.Integers(std::move(dims))});
}

// Reads `(2)4`.
const Attribute* ReadSubAxis(Scanner& in, Tree& tree) {
  in.Expect('(');
  const Attribute* before = tree.Integer(in.Integer());
  in.Expect(')');
  return tree.Add({.kind = Kind::kStruct,
                   .entries = {{"pre_size", before}, {"size", tree.Integer(in.Integer())}}});
}

}  // namespace

const Attribute* AttributeParser::ReadBareValue() {
  // The same few lists of dimensions recur, so short lists are cached by their text.
  constexpr size_t kLongestShared = 64;
  const std::string_view rest = in_.Rest().substr(0, kLongestShared);
  if (!rest.starts_with('[')) return ReadValue(false);
  const std::string_view text = rest.substr(0, rest.find(']') + 1);
  const size_t end = in_.position() + text.size();
  if (const auto known = lists_by_text_.find(text); known != lists_by_text_.end()) {
    in_.Seek(end);
    return known->second;
  }
  const Attribute* list = ReadValue(false);
  if (in_.ok() && in_.position() == end) lists_by_text_[text] = list;
  return list;
}

const Attribute* AttributeParser::ReadValue(bool numbers_have_types) {
  const Scanner::Nested nested(in_);
  const char first = in_.Peek();
  if (IsDigit(first) || first == '-') return ReadNumberAttribute(numbers_have_types);
  switch (first) {
    case '"': return tree_.Text(Kind::kString, ReadString(in_, tree_));
    case '[': return ReadList();
    case '#': return ReadHashAttribute();
    // Within another attribute, a struct goes without its name.
    case '<': in_.Expect('<'); return ReadStruct('>');
    case '!':
    case '(': return tree_.Add({Kind::kType, ReadType()});
    case '@':
      in_.Expect('@');
      return tree_.Text(Kind::kSymbol,
                        in_.Peek() == '"' ? ReadString(in_, tree_) : ReadSuffix(in_));
    case '{': {
      Entries entries;
      ReadEntries(entries);
      return tree_.Dictionary(std::move(entries));
    }
    default: return ReadWordAttribute();
  }
}

const Attribute* AttributeParser::ReadList() {
  Attribute list{Kind::kList};
  in_.Expect('[');
  in_.ListUntil(']', [&] { list.entries.push_back({"", ReadAttribute()}); });
  return tree_.Add(std::move(list));
}

void AttributeParser::ReadEntries(Entries& entries) {
  in_.Expect('{');
  in_.ListUntil('}', [&] {
    const std::string_view name = ReadKey(in_, tree_);
    entries.push_back({name, in_.Accept('=') ? ReadAttribute() : tree_.Add({Kind::kUnit})});
  });
}

const Attribute* AttributeParser::ReadStruct(char close) {
  Attribute fields{Kind::kStruct};
  // A comma may follow the last field.
  while (in_.ok() && !in_.Accept(close)) {
    const std::string_view name = in_.Word("the name of a field");
    in_.Expect('=');
    const bool is_sub_axis = name == "sub_axis_info" && in_.Peek() == '(';
    fields.entries.push_back({name, is_sub_axis ? ReadSubAxis(in_, tree_) : ReadAttribute()});
    if (in_.Peek() != close) in_.Expect(',');
  }
  return tree_.Add(std::move(fields));
}

const Attribute* AttributeParser::ReadConvolutionLabels() {
  Attribute labels{Kind::kStruct};
  ReadLabels(in_, tree_, kInputLabels, labels.entries);
  in_.Expect('x');
  ReadLabels(in_, tree_, kKernelLabels, labels.entries);
  in_.Expect("->");
  ReadLabels(in_, tree_, kOutputLabels, labels.entries);
  return tree_.Add(std::move(labels));
}

const Attribute* AttributeParser::ReadNumberAttribute(bool has_type) {
  const NumberToken number = ReadNumber(in_);
  const Type* plain = tree_.types.Named(number.is_float() ? "f64" : "i64");
  const Type* type = has_type && in_.Accept(':') ? ReadType() : plain;
  const bool is_known = type->kind == Type::Kind::kScalar && !type->element->is_complex();
  if (!is_known) return tree_.Text(Kind::kForeign, ReadForeign(number.offset));
  return tree_.Number(type, BitsOf(in_, number, *type->element));
}

const Attribute* AttributeParser::ReadWordAttribute() {
  const size_t start = in_.Offset();
  const std::string_view word = in_.PeekWord();
  if (IsScalarName(word) || word == "tensor" || word == "tuple" || word == "complex")
    return tree_.Add({Kind::kType, ReadType()});
  if (const Attribute* location = AcceptLocation()) return location;
  in_.Word("an attribute");
  if (word == "true" || word == "false") return tree_.Integer(word == "true", "i1");
  if (word == "unit") return tree_.Add({Kind::kUnit});
  if (word == "dense") return ReadDense();
  if (word == "dense_resource") return ReadResourceUse();
  if (word == "array") return ReadArray();
  if (word == "distinct") ReadBracketed(in_);
  if (in_.Peek() != '<') return tree_.Text(Kind::kWord, word);
  ReadBracketed(in_);
  if (in_.Accept(':')) ReadType();
  return tree_.Text(Kind::kForeign, ReadForeign(start));
}

const Attribute* AttributeParser::ReadHashAttribute() {
  const size_t start = in_.Offset();
  in_.Expect('#');
  const std::string_view name = ReadSuffix(in_);
  if (const auto alias = aliases_.find(name); alias != aliases_.end()) return alias->second;
  if (!Contains(name, ".") && in_.Peek() != '<')
    in_.FailAt(start, Cat("no attribute is named #", name));
  if (const Attribute* own = IsOwnDialect(name) ? ReadOwnAttribute(name) : nullptr) return own;
  return tree_.Text(Kind::kForeign, ReadForeign(start));
}

// Reads an enumerator or a struct. For any other syntax, it consumes nothing and returns null.
const Attribute* AttributeParser::ReadOwnAttribute(std::string_view name) {
  Scanner ahead = in_;
  if (!ahead.Accept('<')) return nullptr;
  if (name.ends_with(".conv")) {
    in_.Expect('<');
    if (in_.AcceptWord("raw")) return ReadStruct('>');
    const Attribute* labels = ReadConvolutionLabels();
    in_.Expect('>');
    return labels;
  }
  // As in `#stablehlo<precision HIGH>`.
  if (!Contains(name, ".")) ahead.Word("an enum");
  const std::string_view word = ahead.PeekWord();
  ahead.Accept(word);
  if (!word.empty() && ahead.Accept('>')) {
    in_.Seek(ahead.position());
    return tree_.Text(Kind::kWord, word);
  }
  if (!Contains(name, ".") || ahead.Peek() != (word.empty() ? '>' : '=')) return nullptr;
  in_.Expect('<');
  return ReadStruct('>');
}

std::string_view AttributeParser::ReadForeign(size_t start) {
  if (in_.text().substr(in_.position()).starts_with('<')) ReadBracketed(in_);
  return in_.ok() ? Trim(in_.text().substr(start, in_.position() - start)) : "";
}

bool AttributeParser::AtNewAlias() const {
  Scanner ahead = in_;
  const bool is_type = ahead.Accept('!');
  if (!is_type && !ahead.Accept('#')) return false;
  const std::string_view name = ReadSuffix(ahead);
  return ahead.Accept('=') && !(is_type ? type_aliases_.contains(name) : aliases_.contains(name));
}

void AttributeParser::ReadAlias() {
  const bool is_type = in_.Accept('!');
  if (!is_type) in_.Expect('#');
  const std::string_view name = ReadSuffix(in_);
  in_.Expect('=');
  if (is_type) {
    const Type* type = ReadType();
    type_aliases_[name] = type;
    return;
  }
  is_in_alias_ = true;
  const Attribute* value = ReadAttribute();
  is_in_alias_ = false;
  aliases_[name] = value;
  if (const auto forward = forward_aliases_.extract(name)) *forward.mapped() = *value;
}

void AttributeParser::Finish() {
  if (lacks_location_ || !forward_aliases_.empty())
    tree_.notes.emplace_back("some #loc lines are missing, so their ops have no source");
}

}  // namespace xlatool::stablehlo
