#include <algorithm>

#include "formats/xml/element_reader.hpp"
#include "formats/xml/element_writer.hpp"
#include "formats/xml/escape.hpp"
#include "formats/xml/framer.hpp"
#include "plugin/row_format.hpp"

namespace penstock::xml {
namespace {

struct XmlDecoder {
  ElementReader reader;

  Status process(Record& record, Step& step) {
    const std::string_view element = record.after.chars();
    const Result<Value> content = reader.read(element, step.format_context(), step.values());
    if (!content.ok()) {
      const auto line = record.key.is(Type::bytes) ? parse_number<std::uint64_t>(record.key.chars()) : std::nullopt;
      return locate(content.error(), element, 0, line.value_or(1), false);
    }
    record.metadata = PENSTOCK_TRY(reader.with_namespaces(record.metadata));
    record.after = *content;
    record.key = Value();
    return {};
  }
};

struct XmlInput : ReadOptions {
  static constexpr bool frames_messages = true;

  static void describe(Spec<XmlInput>& spec) {
    spec.summary(
        "Each document, or each element that `delimiterElement` picks, becomes the `after` of a keyless create.");
    spec.details("Records have StreamSets' shape, and documents of any size are streamed. See [XML](xml.md).");
    declare_read_options(spec, "xml.");
  }

  [[nodiscard]] std::unique_ptr<Framer> make_framer(std::string_view context) const {
    return std::make_unique<XmlFramer>(*this, context);
  }
  [[nodiscard]] XmlDecoder decoder() const { return {ElementReader(*this)}; }
  static std::string declared_charset(std::string_view head) { return xml::declared_charset(head); }
};
PENSTOCK_INPUT_FORMAT("xml", XmlInput);

class XmlOutput final : public Encoder {
 public:
  static void describe(Spec<XmlOutput>& spec) {
    spec.summary("The current image as one element of an XML document.");
    spec.details("Writes back what the reader gives, and plain rows with a child for each column. See [XML](xml.md).");
    spec.setting("rootElement", &XmlOutput::root_element_, "The element around all records.");
    spec.setting("recordElement", &XmlOutput::record_element_,
                 "The element around each row. Without it, a row whose only field is a map is that element, and any "
                 "other row is a `record`.");
    spec.setting("namespaces.*", &XmlOutput::namespaces_, "The URI for this prefix, declared on the root.");
    declare_operation_field(spec, &XmlOutput::rows_);
    spec.check([](XmlOutput& output, GivenSettings& given) { output.prepare(given); });
  }

  [[nodiscard]] const LayoutPtr& fixed_layout() const { return layout_; }
  [[nodiscard]] const LayoutPtr& layout() const override { return layout_; }

  [[nodiscard]] bool can_say_deleted() const override { return rows_.can_say_deleted(); }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    const Value row = PENSTOCK_TRY(rows_.row_of(record, values));
    if (row.is(Type::missing)) return {};
    ElementWriter::Input input{
        .row = row, .metadata = record.metadata, .element = record_element_, .declared = declared_->bindings};
    // The operation must not change what the other fields mean.
    if (const Value image = record.image(); image.is(Type::map) && row.items().size() > image.items().size()) {
      input.row = image;
      input.extra_name = row.shape().names.back();
      input.extra = row.items().back();
    }
    return writer_.write(input, values, out);
  }

 private:
  struct Declared {
    Arena text;
    std::vector<Binding> bindings;
  };

  void prepare(GivenSettings& given) {
    const auto declared = std::make_shared<Declared>();
    Buffer header("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<" + root_element_);
    const auto declare = [&](std::string_view prefix, std::string_view uri) -> Status {
      PENSTOCK_TRY(check_declaration({prefix, uri}));
      return append_declaration(
          header, declared->bindings.emplace_back(Binding{declared->text.copy(prefix), declared->text.copy(uri)}));
    };
    const auto is_declared = [&](std::string_view prefix) {
      return std::ranges::find(declared->bindings, prefix, &Binding::prefix) != declared->bindings.end();
    };
    const auto check = [&](const std::string& setting, const Status& status) {
      if (!status.ok()) given.refuse("xml." + setting, status.error());
    };
    const auto check_name = [&](const std::string& text) -> Status {
      const Name name = Name::of_written(text);
      if (!is_local_name(name.local) || text.starts_with(':'))
        return config_error(quoted(text) + " is not an XML name");
      if (name.prefix.empty() || is_declared(name.prefix)) return {};
      return config_error("its prefix has no namespace",
                          "set xml.namespaces." + printable(name.prefix) + " to its URI");
    };

    for (const auto& one : namespaces_) check("namespaces." + one.names[0], declare(one.names[0], one.value));
    if (!is_declared("xsi")) check("namespaces.xsi", declare("xsi", xsi_uri));
    check("rootElement", check_name(root_element_));
    if (!record_element_.empty()) check("recordElement", check_name(record_element_));
    header.append(">\n");
    layout_ = std::make_shared<const Layout>(Layout{std::string(header.view()), "</" + root_element_ + ">\n"});
    declared_ = declared;
  }

  std::string root_element_ = "records";
  std::string record_element_;
  std::vector<Named<std::string>> namespaces_;
  RowMaker rows_;

  LayoutPtr layout_;
  std::shared_ptr<const Declared> declared_;
  ElementWriter writer_;
};
PENSTOCK_OUTPUT_FORMAT("xml", XmlOutput);

}  // namespace
}  // namespace penstock::xml
