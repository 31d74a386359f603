#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/value_pool.hpp"
#include "formats/xml/prefixes.hpp"
#include "formats/xml/read_options.hpp"

namespace penstock::xml {

/// Turns the elements that an XmlFramer found into values. Keep one per thread.
class ElementReader final : private Parser::Listener {
 public:
  explicit ElementReader(const ReadOptions& options);
  ElementReader(const ElementReader& other) : ElementReader(other.options_) {}
  ElementReader& operator=(const ElementReader&) = delete;

  /// `ancestors` is the framer's context. An error's range, if any, starts within `element`.
  Result<Value> read(std::string_view element, std::string_view ancestors, ValuePool& values);
  /// `metadata` with the namespaces of the element that was read last.
  Result<Value> with_namespaces(Value metadata);

 private:
  struct Member {
    std::string_view name;
    Value value;
    std::size_t group = 0;
  };
  struct Open {
    std::size_t first_member = 0;  // Attributes, then children. The element itself is the member before.
    std::size_t first_child = 0;
    std::size_t text_start = 0;
    AnnotationId annotation = AnnotationId::none;
  };
  struct Group {
    std::size_t size = 0;
    Value* next = nullptr;
  };

  Status on_start(const StartTag& tag) override;
  Status on_end() override;
  void on_text(std::string_view piece) override { text_.append(piece); }

  Status prime(std::string_view ancestors);
  /// Owned by the pool.
  Result<std::string_view> field_name_for(const Name& name, std::string_view lead = {});
  std::string_view plain_name(std::string_view local);
  Result<AnnotationId> add_attributes(const StartTag& tag);
  Result<Value> build_map(const Open& element, Value text);
  /// The map for children alone, if they have the names of `shape` in its order and so none repeats.
  std::optional<Value> map_of_single_children(const Shape& shape, std::span<const Member> children);
  void add_children(std::span<Member> children);
  std::size_t group_of(std::string_view name, std::size_t first_field);

  ReadOptions options_;
  Parser parser_{*this};
  ValuePool* values_ = nullptr;

  std::uint64_t primed_generation_ = 0;  // Of the pool; 0 if the parser must start again.
  bool is_priming_ = false;
  std::string ancestors_;
  std::string ancestor_path_;
  std::map<std::string, std::string, std::less<>> ancestor_namespaces_;
  std::set<std::string> own_prefixes_;  // Declared within the record.
  std::size_t ancestor_prefixes_ = 0;
  const Shape* text_shape_ = nullptr;
  std::array<std::string_view, 64> known_names_;  // Owned by the pool.
  std::vector<const Shape*> last_shapes_;         // By depth.

  Prefixes prefixes_;
  std::string_view root_name_;  // As written.
  std::string_view root_uri_;
  bool has_declarations_ = false;

  std::vector<Open> open_;
  std::vector<Member> members_;
  Buffer text_;  // Of all open elements.
  std::vector<FieldAttribute> attributes_;
  std::vector<std::string_view> names_;
  std::vector<Value> slots_;
  std::vector<Group> groups_;
  std::unordered_map<std::string_view, std::size_t> group_index_;  // Only among many names.
};

/// Says where `error` of `ElementReader::read` lies, for `text` that starts on `first_line` and holds the element
/// from `offset` on. Without `starts_line`, columns on the first line count from the start of the text.
Error locate(const Error& error, std::string_view text, std::size_t offset, std::uint64_t first_line, bool starts_line);

}  // namespace penstock::xml
