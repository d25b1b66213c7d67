// The only file that includes libarchive.
#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <memory>

#include "core/number_text.h"
#include "io/checksum.h"
#include "io/file.h"
#include "io/spool.h"
#include "io/window.h"

namespace xlatool {
namespace {

constexpr size_t kMostMembers = 1000000, kLongestMemberPath = 4 * kKiB;
constexpr std::string_view kZipMagic = "PK\3\4";

// libarchive gives names in the locale's encoding.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(own_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (own_) freelocale(own_);
  }

  bool exists() const { return own_ != nullptr; }

 private:
  locale_t own_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_;
};

class ArchiveReader {
 public:
  // A single file is read as an archive with one entry.
  enum class Content : uint8_t { kArchive, kSingleFile };

  explicit ArchiveReader(const Bytes& bytes, Content content = Content::kArchive)
      : window_(bytes), content_(content) {
    archive_read_support_filter_xz(get());
    archive_read_support_filter_zstd(get());
    if (content == Content::kSingleFile) {
      archive_read_support_format_raw(get());
      archive_read_support_format_empty(get());
    } else {
      archive_read_support_filter_gzip(get());
      archive_read_support_filter_bzip2(get());
      archive_read_support_format_tar(get());
      archive_read_support_format_zip_seekable(get());
    }
    archive_read_set_read_callback(get(), OnRead);
    archive_read_set_seek_callback(get(), OnSeek);
    archive_read_set_callback_data(get(), this);
    result_ = archive_read_open1(get());
  }

  // Returns the next entry, or null at the end or after an error.
  archive_entry* Next() {
    archive_entry* entry = nullptr;
    if (!failed()) result_ = archive_read_next_header(get(), &entry);
    return failed() || result_ == ARCHIVE_EOF ? nullptr : entry;
  }

  void CopyEntry(Sink& out) {
    while (out.status().ok()) {
      const la_ssize_t got = archive_read_data(get(), chunk_.data(), chunk_.size());
      if (got < 0) result_ = ARCHIVE_FATAL;  // A wrong checksum is only a warning to libarchive.
      if (got <= 0) return;
      out.Write({chunk_.data(), static_cast<size_t>(got)});
    }
  }

  // Returns the start of the entry, or as much as can be read.
  std::string HeadOfEntry(size_t size) {
    std::string head(size, '\0');
    head.resize(std::max<la_ssize_t>(archive_read_data(get(), head.data(), size), 0));
    return head;
  }

  // Reads the entry only to verify its size and its checksum.
  void VerifyEntry() {
    const void* block = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    int result = ARCHIVE_OK;
    while (result == ARCHIVE_OK) result = archive_read_data_block(get(), &block, &size, &offset);
    if (result != ARCHIVE_EOF) result_ = ARCHIVE_FATAL;
  }

  // Returns how far libarchive has got. In a zip, after Next, the entry's data starts there.
  uint64_t offset() const { return archive_filter_bytes(get(), -1); }

  absl::Status status() const {
    if (!window_.status().ok() || !failed()) return window_.status();
    const char* const text = archive_error_string(get());
    const std::string cause(Trim(text ? text : "it is damaged"));
    if (content_ == Content::kSingleFile)
      return window_.bytes().ErrorAtByte(
          position_, Cat("the compressed data is damaged or cut short: ", cause));
    const bool is_unsupported =
        Contains(Lower(cause), "unsupported") || Contains(Lower(cause), "passphrase");
    const bool has_no_directory = Contains(cause, "Unrecognized archive format");
    if (is_unsupported)
      return window_.bytes().ErrorAtByte(position_,
                                         Unsupported("cannot read this archive: ", cause));
    return window_.bytes().ErrorAtByte(
        position_, Error("the archive is damaged or cut short: ",
                         has_no_directory ? "its directory is missing" : cause));
  }

 private:
  static la_ssize_t OnRead(archive* /*unused*/, void* data, const void** out) {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    const std::string_view bytes = self.window_.At(self.position_, 1).substr(0, kChunkBytes);
    self.position_ += bytes.size();
    *out = bytes.data();
    return static_cast<la_ssize_t>(bytes.size());
  }

  static la_int64_t OnSeek(archive* /*unused*/, void* data, la_int64_t offset, int origin) {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    const auto size = static_cast<la_int64_t>(self.window_.bytes().size());
    if (origin == SEEK_CUR) offset += static_cast<la_int64_t>(self.position_);
    if (origin == SEEK_END) offset += size;
    self.position_ = std::clamp<la_int64_t>(offset, 0, size);
    return static_cast<la_int64_t>(self.position_);
  }

  static constexpr size_t kChunkBytes = 256 * kKiB;

  archive* get() const { return archive_.get(); }
  bool failed() const { return result_ < ARCHIVE_WARN || result_ == ARCHIVE_RETRY; }

  Utf8Locale locale_;
  Window window_;
  Content content_;
  uint64_t position_ = 0;
  std::string chunk_ = std::string(kChunkBytes, '\0');
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  int result_ = ARCHIVE_OK;
};

// Normalizes the path of a member. Returns "" for the files that an operating system adds.
std::string MemberPath(const char* stored) {
  std::string path = stored ? stored : "";
  // Some programs on Windows write its own separator.
  if (!Contains(path, "/")) std::ranges::replace(path, '\\', '/');
  std::vector<std::string_view> parts = Split(path, '/');
  std::erase_if(parts,
                [](std::string_view part) { return part.empty() || part == "." || part == ".."; });
  const std::string joined = Join(parts, "/");
  return IsSystemExtra(joined) ? "" : joined;
}

absl::StatusOr<Members> ReadMembers(const Bytes& bytes, bool with_data) {
  struct Extent {
    uint64_t offset, size;
  };
  ArchiveReader reader(bytes);
  Spool spool(bytes.name());
  std::map<std::string, Extent> extents;
  while (archive_entry* const entry = spool.status().ok() ? reader.Next() : nullptr) {
    const std::string path = MemberPath(archive_entry_pathname(entry));
    if (extents.size() == kMostMembers || path.size() > kLongestMemberPath)
      return PastLimit(bytes.name(), ": has more than ", Grouped(kMostMembers),
                       " files, or a path of more than ", Grouped(kLongestMemberPath), " bytes");
    if (path.empty()) continue;
    if (const auto linked = extents.find(MemberPath(archive_entry_hardlink(entry)));
        linked != extents.end()) {
      extents[path] = linked->second;
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      const uint64_t start = spool.size();
      if (with_data) reader.CopyEntry(spool);
      extents[path] = {start, spool.size() - start};
    }
  }
  ASSIGN_OR_RETURN(const Bytes all, spool.Take());
  RETURN_IF_ERROR(reader.status());
  Members members;
  for (const auto& [path, extent] : extents) members[path] = all.Slice(extent.offset, extent.size);
  return members;
}

// libarchive does not tell a zip entry's method, its checksum or its name as written. They are in
// the entry's local header, at these offsets.
constexpr size_t kFlagsAt = 6, kMethodAt = 8, kChecksumAt = 14, kNameSizeAt = 26, kExtraSizeAt = 28,
                 kNameAt = 30;

// Returns the local header that lies within [from, end) and ends at `end`, or nothing.
std::string_view LocalHeader(Window& zip, uint64_t from, uint64_t end) {
  const uint64_t size = std::min<uint64_t>(end - from, kNameAt + 2 * size_t{UINT16_MAX});
  const std::string_view range = zip.At(end - size, size).substr(0, size);
  for (size_t length = kNameAt; length <= range.size(); ++length) {
    const std::string_view header = range.substr(range.size() - length);
    if (header.starts_with(kZipMagic) && length == kNameAt + Load<uint16_t>(&header[kNameSizeAt]) +
                                                       Load<uint16_t>(&header[kExtraSizeAt]))
      return header;
  }
  return {};
}

// A writer that cannot seek sets a flag, and puts the checksum after the data. Some writers put it
// only in the zip's directory, so a mismatch goes to libarchive, which sums ten times as slowly.
uint32_t StoredChecksum(std::string_view header, const Bytes& after_data) {
  constexpr uint16_t kChecksumFollows = 8;
  if (!(Load<uint16_t>(&header[kFlagsAt]) & kChecksumFollows))
    return Load<uint32_t>(&header[kChecksumAt]);
  std::string descriptor = after_data.Head(8);
  descriptor.resize(8);
  return Load<uint32_t>(&descriptor[descriptor.starts_with("PK\7\10") ? 4 : 0]);
}

// Has libarchive verify the zip's entry whose data starts at `start`.
absl::Status VerifyEntryAt(const Bytes& zip, uint64_t start, std::string_view name) {
  ArchiveReader reader(zip);
  while (reader.Next() && reader.offset() <= start) {
    if (reader.offset() < start) continue;
    reader.VerifyEntry();
    if (reader.status().ok()) return absl::OkStatus();
  }
  return Error(zip.name(), ": ", Quote(name), " is damaged: its size or checksum is wrong");
}

la_ssize_t WriteToSink(archive* /*unused*/, void* sink, const void* data, size_t size) {
  static_cast<Sink*>(sink)->Write({static_cast<const char*>(data), size});
  return static_cast<Sink*>(sink)->status().ok() ? static_cast<la_ssize_t>(size) : -1;
}

}  // namespace

bool IsSystemExtra(std::string_view path) {
  const std::string_view name = BaseName(path);
  return path.starts_with("__MACOSX/") || name.starts_with("._") || name == ".DS_Store" ||
         name == "Thumbs.db" || name == "desktop.ini" || name.ends_with(":Zone.Identifier");
}

ArchiveKind KindOfArchive(const Bytes& bytes) {
  constexpr size_t kTarMagicOffset = 257, kTarHeaderBytes = 512;
  const std::string head = bytes.Head(kTarHeaderBytes);
  if (head.starts_with(kZipMagic)) return ArchiveKind::kZip;
  const bool may_be_tar = head.find("ustar", kTarMagicOffset) == kTarMagicOffset ||
                          head.starts_with("\x1f\x8b") || head.starts_with("BZh") ||
                          IsXzOrZstd(bytes);
  return may_be_tar && ArchiveReader(bytes).Next() ? ArchiveKind::kTar : ArchiveKind::kNone;
}

absl::StatusOr<Members> ReadArchive(const Bytes& bytes) { return ReadMembers(bytes, true); }

absl::StatusOr<Members> ListArchive(const Bytes& bytes) { return ReadMembers(bytes, false); }

bool IsXzOrZstd(const Bytes& bytes) {
  // pzstd starts with a frame that decoders skip.
  constexpr auto kMagics =
      std::to_array<std::string_view>({"\3757zXZ", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"});
  const std::string head = bytes.Head(kMagics[0].size());
  return std::ranges::any_of(kMagics,
                             [&](std::string_view magic) { return head.starts_with(magic); });
}

absl::StatusOr<Bytes> ReadXzOrZstd(const Bytes& bytes) {
  ArchiveReader reader(bytes, ArchiveReader::Content::kSingleFile);
  Spool spool(bytes.name());
  if (reader.Next()) reader.CopyEntry(spool);
  ASSIGN_OR_RETURN(const Bytes content, spool.Take());
  RETURN_IF_ERROR(reader.status());
  return content;
}

std::string HeadOfXzOrZstd(const Bytes& bytes, size_t size) {
  ArchiveReader reader(bytes, ArchiveReader::Content::kSingleFile);
  return reader.Next() ? reader.HeadOfEntry(size) : "";
}

absl::StatusOr<std::vector<ZipEntry>> ReadZip(const Bytes& zip) {
  constexpr uint64_t kEmptyZipBytes = 22, kMostVerifiedAtOnce = 64 * kMiB;
  std::vector<ZipEntry> entries;
  if (zip.size() == kEmptyZipBytes && zip.Head(4) == "PK\5\6") return entries;
  ArchiveReader reader(zip);
  Window window(zip);
  Spool spool(zip.name());
  std::vector<std::array<uint64_t, 3>> spooled;  // Each is an entry's number, offset and size.
  uint64_t previous_end = 0;
  while (archive_entry* const entry = spool.status().ok() ? reader.Next() : nullptr) {
    if (archive_entry_filetype(entry) == AE_IFLNK) continue;
    if (archive_entry_is_encrypted(entry))
      return Unsupported(zip.name(), ": this zip archive is encrypted");
    const uint64_t start = reader.offset(), size = archive_entry_size(entry);
    const std::string_view header = LocalHeader(window, previous_end, start);
    if (header.empty())
      return zip.ErrorAtByte(start, Cat("zip entry ", entries.size(), " is damaged"));
    const std::string name(header.substr(kNameAt, Load<uint16_t>(&header[kNameSizeAt])));
    Bytes data = zip.Slice(start, size);
    const bool is_stored = Load<uint16_t>(&header[kMethodAt]) == 0;
    if (!is_stored) {
      const uint64_t offset = spool.size();
      reader.CopyEntry(spool);
      spooled.push_back({entries.size(), offset, spool.size() - offset});
    } else if (const uint32_t checksum = StoredChecksum(header, zip.Slice(start + size));
               data.size() > kMostVerifiedAtOnce) {
      data = CheckedOnceRead(data, checksum, [=] { return VerifyEntryAt(zip, start, name); });
    } else if (ChecksumOf(window, start, start + size) != checksum) {
      reader.VerifyEntry();
    }
    if (const absl::Status status = reader.status(); !status.ok())
      return WithSuffix(status, ", in ", Quote(name));
    previous_end = is_stored ? start + data.size() : reader.offset();
    entries.push_back({name, std::move(data)});
  }
  ASSIGN_OR_RETURN(const Bytes inflated, spool.Take());
  RETURN_IF_ERROR(reader.status());
  for (const auto& [i, offset, size] : spooled) entries[i].data = inflated.Slice(offset, size);
  return entries;
}

absl::Status WriteZip(const std::vector<ZipEntry>& entries, Sink& out) {
  const Utf8Locale locale;
  for (const ZipEntry& entry : entries) {
    if (entry.name.size() > UINT16_MAX)
      return PastLimit(Quote(entry.name), " is too long for a name in a zip archive");
    // libarchive would not mark the name as UTF-8, and other programs would misread it.
    if (!locale.exists() && !IsAscii(entry.name))
      return Unsupported(Quote(entry.name), ": writing this name needs the locale C.UTF-8");
  }
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                        archive_entry_free);
  const auto check = [&](la_ssize_t result) {
    if (result >= 0) return;
    const char* const cause = archive_error_string(zip.get());
    out.Fail(Error("cannot write the zip archive: ", cause ? cause : "libarchive failed"));
  };
  check(archive_write_set_format_zip(zip.get()));
  check(archive_write_zip_set_compression_store(zip.get()));
  check(archive_write_set_bytes_per_block(zip.get(), 0));
  check(archive_write_open(zip.get(), &out, nullptr, WriteToSink, nullptr));
  archive_entry_set_mode(header.get(), AE_IFREG | 0644);
  for (const auto& [name, data] : entries) {
    if (!out.status().ok()) break;
    archive_entry_set_pathname(header.get(), name.c_str());
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(data.size()));
    check(archive_write_header(zip.get(), header.get()));
    Window window(data);
    window.ForEachChunk(0, data.size(), [&](std::string_view chunk) {
      check(archive_write_data(zip.get(), chunk.data(), chunk.size()));
    });
    out.Fail(window.status());
  }
  // A failed sink takes no more bytes, so the archive does not get the directory that would make it
  // look whole. archive_write_fail would do the same, but it leaks memory.
  check(archive_write_close(zip.get()));
  return out.status();
}

}  // namespace xlatool
