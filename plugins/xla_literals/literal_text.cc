// The `literal-text` format: a shape, then a line `(i, j): value` for each element.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/log.h"
#include "core/parallel.h"
#include "core/registry.h"
#include "document/format.h"
#include "io/generated.h"
#include "io/lines.h"
#include "io/spool.h"
#include "literal/element.h"
#include "literal/element_text.h"
#include "literal/reorder.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// The cells of some lines: their row-major positions, and their values back to back.
struct Cells {
  Index positions;
  std::string values;
};

class LineParser {
 public:
  LineParser(const Shape& shape, const Bytes& text) : shape_(shape), text_(text) {}

  // `lines` is at `offset` in the text.
  absl::Status Parse(std::string_view lines, uint64_t offset, Cells& cells) const {
    const int width = shape_.type->bytes();
    std::array<char, 16> value{};
    const char* const end = lines.data() + lines.size();
    const auto error = [&](const char* at, std::string_view cause) {
      return text_.ErrorAtText(offset + (at - lines.data()), cause);
    };
    for (const char* next = lines.data(); (next = std::find_if_not(next, end, IsSpace)) != end;) {
      const auto accept = [&](char c) {
        while (next != end && (*next == ' ' || *next == '\t')) ++next;
        return next != end && *next == c && ++next;
      };
      if (!accept('(')) return error(next, "expected '(' and an index, as in (0, 1): 2.5");
      int64_t position = 0;
      for (size_t dim = 0; dim < shape_.dims.size(); ++dim) {
        if (dim > 0 && !accept(',')) return error(next, RankAdvice());
        accept('+');
        int64_t index = 0;
        const auto [after, failure] = std::from_chars(next, end, index);
        if (failure != std::errc()) return error(next, RankAdvice());
        if (index < 0 || index >= shape_.dims[dim]) {
          return error(next, Cat("index ", index, " is outside dimension ", dim, ", whose size is ",
                                 shape_.dims[dim]));
        }
        position = position * shape_.dims[dim] + index;
        next = after;
      }
      if (!accept(')')) return error(next, RankAdvice());
      if (!accept(':')) return error(next, "expected ':' and a value");
      const std::string_view rest(next, end), line = rest.substr(0, rest.find('\n')),
                                              text = Trim(line);
      if (!ParseElement(*shape_.type, text, value.data()))
        return error(text.data(), ExplainBadElement(*shape_.type, text));
      cells.positions.push_back(position);
      cells.values.append(value.data(), width);
      next += line.size();
    }
    return absl::OkStatus();
  }

 private:
  std::string RankAdvice() const {
    return Cat("an index into ", ShapeText(shape_), " is ", Count(shape_.rank(), "integer"),
               " in parentheses");
  }

  const Shape& shape_;
  const Bytes& text_;
};

// Cells that come in row-major order are streamed. From the first that does not, they are held
// in memory and laid over the rest on reading, so memory follows the text and not the shape.
class CellStore {
 public:
  CellStore(const Shape& shape, const std::string& name)
      : shape_(shape), width_(shape.type->bytes()), name_(name), in_order_(name) {}

  void Add(const Cells& cells) {
    size_t run = 0;
    for (; others_->positions.empty() && run < cells.positions.size() &&
           cells.positions[run] == streamed_;
         ++run)
      ++streamed_;
    in_order_.Write(std::string_view(cells.values).substr(0, run * width_));
    others_->positions.insert(others_->positions.end(),
                              cells.positions.begin() + static_cast<ptrdiff_t>(run),
                              cells.positions.end());
    others_->values.append(cells.values, run * width_);
  }

  absl::StatusOr<Bytes> Finish() {
    // Each position with its place in `others_`. The last value for a cell is laid down last.
    auto order = std::make_shared<std::vector<std::pair<int64_t, size_t>>>();
    for (const int64_t position : std::exchange(others_->positions, {}))
      order->emplace_back(position, order->size());
    std::sort(order->begin(), order->end());
    const int64_t total = Product(shape_.dims);
    int64_t missing = total - streamed_, previous = -1;
    for (const auto& [position, place] : *order)
      missing -= std::exchange(previous, position) != position && position >= streamed_;

    const ElementType& type = *shape_.type;
    std::string nan(width_, '\0');
    if (missing > 0) {
      const std::string cause = Cat(Grouped(missing), " of ", Count(total, "cell"),
                                    missing == 1 ? " is" : " are", " never set");
      if (!type.is_float() || !ParseElement(type, "nan", nan.data()))
        return Error(name_, ": ", cause, ", and ", type.name, " has no NaN to fill in");
      RETURN_IF_ERROR(CheckTempBytes(total * width_, name_));
      Warn(name_, ": ", cause, "; as in XLA, they are NaN");
    }
    ASSIGN_OR_RETURN(const Bytes start, in_order_.Take());
    const Bytes base = Concatenate({start, Repeat(nan, (total - streamed_) * width_)}, name_);
    if (order->empty()) return base;
    return Generate(
        name_, base.size(), width_,
        [base, order, others = others_, width = width_](uint64_t first, size_t count, char* out) {
          RETURN_IF_ERROR(base.Read(first * width, count * width, out));
          auto cell =
              std::lower_bound(order->begin(), order->end(), std::pair<int64_t, size_t>(first, 0));
          for (; cell != order->end() && cell->first - first < count; ++cell) {
            others->values.copy(out + (cell->first - first) * width, width, cell->second * width);
          }
          return absl::OkStatus();
        });
  }

 private:
  const Shape& shape_;
  size_t width_;
  std::string name_;
  Spool in_order_;
  int64_t streamed_ = 0;
  std::shared_ptr<Cells> others_ = std::make_shared<Cells>();
};

absl::StatusOr<Document> ReadLiteralText(const Input& input, const ReadOptions& /*options*/) {
  const size_t start = Trim(input.head).data() - input.head.data();
  const std::string_view first_line =
      std::string_view(input.head).substr(0, input.head.find('\n', start));
  Scanner in(first_line);
  Shape shape = ReadShape(in);
  if (!shape.is_array() || shape.is_unbounded())
    in.FailAt(start, "a text literal is one array of known size");
  if (!in.AtEnd()) in.Expected("the end of the line");
  if (!in.ok()) return input.text.ErrorAtText(in.failure_offset(), in.cause());

  const LineParser parser(shape, input.text);
  CellStore store(shape, input.text.name());
  std::vector<Cells> pieces(kLinePieces);
  RETURN_IF_ERROR(ForEachLineBlock(
      input.text, first_line.size(),
      [&](size_t piece, std::string_view lines, uint64_t offset) {
        Cells cells = std::move(pieces[piece]);  // Neighbours would share a cache line.
        cells.positions.clear();
        cells.values.clear();
        absl::Status status = parser.Parse(lines, offset, cells);
        pieces[piece] = std::move(cells);
        return status;
      },
      [&](size_t piece) { store.Add(pieces[piece]); }));
  ASSIGN_OR_RETURN(const Bytes data, store.Finish());
  ASSIGN_OR_RETURN(const Literal row_major, MakeArray(ArrayShape(*shape.type, shape.dims), data));
  ASSIGN_OR_RETURN(Literal array, Embed(row_major, shape));
  return DocumentOf(std::move(array));
}

absl::Status WriteLiteralText(const Document& document, const WriteOptions& /*options*/,
                              Sink& out) {
  ASSIGN_OR_RETURN(const Literal original, OnlyArray(document));
  const Literal array = RowMajor(original);
  out.Write(ShapeText(array.shape) + "\n");
  return WriteInBlocks(
      array, out, [&](int64_t first, int64_t count, const char* data, std::string& text) {
        Index index = Unravel(first, array.sizes);
        for (int64_t i = 0; i < count; ++i, data += array.type().bytes()) {
          text += '(';
          AppendJoined(text, index, ", ", [&](int64_t at) { Append(text, at); });
          Append(text, "): ", ElementText(array.type(), data), "\n");
          for (size_t dim = index.size(); dim-- > 0 && ++index[dim] == array.sizes[dim];)
            index[dim] = 0;
        }
      });
}

Score ScoreLiteralText(const Input& input, const ReadOptions& /*options*/) {
  const std::string_view text = Trim(input.head);
  Scanner in(text.substr(0, text.find('\n')));
  if (!input.is_text || in.Peek() == '(' || !AtShape(in)) return Score::kNo;
  ReadShape(in);
  return in.AtEnd() ? Score::kLikely : Score::kPossible;
}

const Registration<Format> kLiteralText({
    .name = "literal-text",
    .summary = "XLA's text literal: a shape, then `(i, j): value` lines",
    .extensions = {".txt"},
    .score = ScoreLiteralText,
    .read = ReadLiteralText,
    .write = WriteLiteralText,
});

}  // namespace
}  // namespace xlatool
