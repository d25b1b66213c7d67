// The wire, text and JSON code against libprotobuf, on seeded random messages.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <unordered_set>

#include "message/equality.h"
#include "message/text_format.h"

namespace xlatool {
namespace {

namespace pb = google::protobuf;

void Fill(pb::Message& message, std::mt19937_64& random, int depth);

void AddValue(pb::Message& message, const pb::FieldDescriptor* field, std::mt19937_64& random,
              int depth) {
  const pb::Reflection* r = message.GetReflection();
  const auto put = [&](auto set, auto add, auto value) {
    (r->*(field->is_repeated() ? add : set))(&message, field, value);
  };
  const int64_t bits = static_cast<int64_t>(random()) >> random() % 64;
  const double real = std::ldexp(static_cast<double>(bits), static_cast<int>(random() % 120) - 90);
  using F = pb::FieldDescriptor;
  using R = pb::Reflection;
  switch (field->cpp_type()) {
    case F::CPPTYPE_INT32: return put(&R::SetInt32, &R::AddInt32, bits);
    case F::CPPTYPE_INT64: return put(&R::SetInt64, &R::AddInt64, bits);
    case F::CPPTYPE_UINT32: return put(&R::SetUInt32, &R::AddUInt32, bits);
    case F::CPPTYPE_UINT64: return put(&R::SetUInt64, &R::AddUInt64, bits);
    case F::CPPTYPE_BOOL: return put(&R::SetBool, &R::AddBool, bits & 1);
    case F::CPPTYPE_FLOAT: return put(&R::SetFloat, &R::AddFloat, real);
    case F::CPPTYPE_DOUBLE: return put(&R::SetDouble, &R::AddDouble, real);
    case F::CPPTYPE_ENUM:
      return put(&R::SetEnum, &R::AddEnum,
                 field->enum_type()->value(random() % field->enum_type()->value_count()));
    case F::CPPTYPE_STRING: {
      std::string text(random() % 9, 0);
      for (char& c : text)
        c = static_cast<char>(random() % (field->type() == F::TYPE_BYTES ? 256 : 128));
      return field->is_repeated() ? r->AddString(&message, field, text)
                                  : r->SetString(&message, field, text);
    }
    case F::CPPTYPE_MESSAGE:
      return Fill(*(field->is_repeated() ? r->AddMessage(&message, field)
                                         : r->MutableMessage(&message, field)),
                  random, depth + 1);
  }
}

void Fill(pb::Message& message, std::mt19937_64& random, int depth) {
  const pb::Descriptor* type = message.GetDescriptor();
  for (int i = 0; i < type->field_count() && depth < 6; ++i) {
    for (int n = 0; n < 3 && random() % (depth + 2) == 0; ++n)
      AddValue(message, type->field(i), random, depth);
  }
}

class RandomMessages : public testing::TestWithParam<const char*> {
 protected:
  const MessageType& type() const { return BuiltinType(GetParam()); }

  std::unique_ptr<pb::Message> Parse(const std::string& wire) const {
    const auto* descriptor =
        pb::DescriptorPool::generated_pool()->FindMessageTypeByName(std::string(type().name));
    std::unique_ptr<pb::Message> message(
        pb::MessageFactory::generated_factory()->GetPrototype(descriptor)->New());
    EXPECT_TRUE(message->ParseFromString(wire));
    return message;
  }

  // Two messages end to end, which a parser has to merge.
  std::string Wire(int seed) const {
    std::mt19937_64 random(seed);
    std::string wire;
    for (int i = 0; i < 2; ++i) {
      const auto message = Parse("");
      Fill(*message, random, 0);
      wire += message->SerializeAsString();
    }
    return wire;
  }

  Message Ours(const std::string& wire) const { return {&type(), MemoryBytes(wire)}; }
};

TEST_P(RandomMessages, PrintAndParseAsLibprotobufDoes) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const std::string wire = Wire(seed);
    const auto theirs = Parse(Parse(wire)->SerializeAsString());
    std::string expected;
    ASSERT_TRUE(pb::TextFormat::PrintToString(*theirs, &expected));
    StringSink text;
    ASSERT_EQ(PrintText(Ours(wire), text), absl::OkStatus());
    ASSERT_EQ(text.Take(), expected);

    const auto parsed = ParseText(MemoryBytes(expected), {type()});
    ASSERT_EQ(parsed.status(), absl::OkStatus());
    ASSERT_TRUE(
        pb::util::MessageDifferencer::Equals(*theirs, *Parse(*parsed->message.bytes.ReadAll())));
  }
}

TEST_P(RandomMessages, ExchangeJsonWithLibprotobuf) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Message ours = Ours(Wire(seed));
    std::string theirs;
    ASSERT_TRUE(pb::util::MessageToJsonString(*Parse(Wire(seed)), &theirs).ok());
    StringSink json;
    ASSERT_EQ(PrintJson(ours, json), absl::OkStatus());
    for (const std::string& text : {theirs, json.Take()}) {
      const auto parsed = ParseJsonMessage(MemoryBytes(text), {type()});
      ASSERT_EQ(parsed.status(), absl::OkStatus());
      ASSERT_TRUE(MessageEqual()(parsed->message, ours)) << text;
    }
  }
}

TEST_P(RandomMessages, HashByValueAndNotByEncoding) {
  std::unordered_set<Message, MessageHash, MessageEqual> seen;
  for (int seed = 0; seed < 50; ++seed) {
    seen.insert(Ours(Wire(seed)));
    EXPECT_FALSE(seen.insert(Ours(Parse(Wire(seed))->SerializeAsString())).second) << seed;
  }
  EXPECT_GT(seen.size(), 40U);
}

INSTANTIATE_TEST_SUITE_P(Types, RandomMessages,
                         testing::Values("xla.HloSnapshot", "xla.HloInstructionProto",
                                         "xla.LiteralProto", "tensorflow.NodeDef",
                                         "tensorflow.TensorProto"));

}  // namespace
}  // namespace xlatool
