#include "connectors/odbc/writing/column_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::odbc::writing {
namespace {

using Kind = DeclaredType::Kind;
using Catch = ColumnForm::Catch;
using Unit = Profile::Unit;

/// A name such as `timestamp(3) with time zone`, taken apart.
struct TypeName {
  explicit TypeName(std::string_view name) : whole(to_lower(name)), word(whole.substr(0, whole.find_first_of("( "))) {
    const std::size_t open = whole.find('(');
    if (open == npos) return;
    const std::vector<std::string> figures = split(whole.substr(open + 1, whole.find(')') - open - 1), ',');
    if (!figures.empty()) first = parse_number<std::int32_t>(trim(figures[0]));
    if (figures.size() > 1) second = parse_number<std::int32_t>(trim(figures[1]));
  }

  [[nodiscard]] bool has(std::string_view part) const { return whole.find(part) != npos; }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> words) const {
    return std::ranges::count(words, word) > 0;
  }
  [[nodiscard]] DeclaredType decimal() const {
    return first ? DeclaredType{Kind::decimal, first, second.value_or(0)} : DeclaredType{Kind::decimal};
  }

  std::string whole;
  std::string word;
  std::optional<std::int32_t> first;
  std::optional<std::int32_t> second;
};

ColumnForm postgresql_form(const TypeName& name) {
  static const std::map<std::string, Kind> plain{
      {"boolean", Kind::boolean}, {"smallint", Kind::smallint}, {"integer", Kind::integer},
      {"bigint", Kind::bigint},   {"real", Kind::real},         {"double", Kind::double_precision},
      {"text", Kind::varchar},    {"bytea", Kind::varbinary},   {"date", Kind::date}};
  const bool is_array = name.whole.ends_with(']');
  const bool is_zoned = name.has(" with time zone");
  if (!is_array) {
    if (plain.contains(name.word)) return {{plain.at(name.word)}};
    if (name.word == "numeric") return {name.decimal()};
    if (name.word == "character") return {{Kind::varchar, name.first}};
    if (name.word == "timestamp") return {{is_zoned ? Kind::zoned_timestamp : Kind::timestamp, name.first.value_or(6)}};
    if (name.word == "time" && !is_zoned) return {{Kind::time, name.first.value_or(6)}};
    if (name.whole == "interval") return {{Kind::interval}};
  }
  const bool rounds = is_array || name.is_any({"time", "interval", "money", "name", "\"char\""});
  return {.type = {Kind::varchar},
          .trap = rounds ? Catch::unknowable : Catch::none,
          .match = "CAST({column} AS text) = CAST(CAST({value} AS {type}) AS text)",
          .lacks_equality = true};
}

ColumnForm mariadb_form(const TypeName& name) {
  static const std::map<std::string, std::optional<std::int32_t>> text_bytes{
      {"tinytext", 255}, {"text", 65'535}, {"mediumtext", 16'777'215}, {"longtext", std::nullopt}};
  const bool is_unsigned = name.has(" unsigned");
  if (name.whole == "tinyint(1)" || name.whole == "bit(1)") return {{Kind::boolean}};
  if (name.word == "tinyint" || (name.word == "smallint" && !is_unsigned)) return {{Kind::smallint}};
  if (name.is_any({"smallint", "mediumint"}) || (name.word == "int" && !is_unsigned)) return {{Kind::integer}};
  if (name.word == "bigint" && is_unsigned) return {{Kind::decimal, 20, 0}};
  if (name.is_any({"int", "bigint", "bit"})) return {{Kind::bigint}};
  if (name.word == "decimal") return {name.decimal()};
  if (name.is_any({"float", "double"}) && !name.first)
    return {{name.word == "float" ? Kind::real : Kind::double_precision}};
  if (name.word == "date") return {{Kind::date}};
  if (name.word == "time") return {{Kind::time, name.first.value_or(0)}};
  if (name.word == "datetime") return {{Kind::timestamp, name.first.value_or(0)}};
  if (name.word == "timestamp") return {.type = {Kind::timestamp, name.first.value_or(0)}, .trap = Catch::null_as_now};
  if (name.word == "binary") return {.type = {Kind::varbinary, name.first}, .trap = Catch::padding};
  if (name.word == "varbinary" || name.word.ends_with("blob")) return {{Kind::varbinary, name.first}};
  ColumnForm form{.type = {Kind::varchar}, .is_case_blind = name.whole.ends_with("_ci")};
  if (name.is_any({"char", "varchar"})) form.type.precision = name.first;
  if (name.word == "char") form.parameter = "RTRIM(?)";
  // A UUID or an address has several spellings.
  if (!name.has(" collate ")) form.match = plain_match;
  if (text_bytes.contains(name.word)) {
    form.type.precision = text_bytes.at(name.word);
    form.unit = Unit::byte;
  }
  if (name.word == "enum") form.trap = Catch::choices;
  if (name.is_any({"float", "double", "year", "set"})) form.trap = Catch::unknowable;
  return form;
}

/// By its rules of affinity, in their order. It checks no length or scale, and so changes nothing for them.
ColumnForm sqlite_form(const TypeName& name) {
  if (name.has("int")) return {{Kind::bigint}};
  if (name.has("char") || name.has("clob") || name.has("text")) return {{Kind::varchar}};
  if (name.has("blob")) return {{Kind::varbinary}};
  if (name.whole.empty()) return {};
  if (name.has("real") || name.has("floa") || name.has("doub")) return {{Kind::double_precision}};
  if (name.is_any({"boolean", "bool"})) return {{Kind::boolean}};
  if (name.is_any({"decimal", "numeric"})) return {.type = {Kind::decimal}, .significant_digits = 15};
  return {.type = {Kind::varchar}, .trap = Catch::numerals};
}

void adjust_for_sqlserver(const TypeName& name, ColumnForm& form) {
  if (name.is_any({"char", "varchar", "text"})) form.trap = Catch::code_page;
  // Against Unicode text the column would be converted, and so might be scanned for each row.
  if (name.is_any({"char", "varchar"}) && form.type.precision)
    form.parameter = fmt::format("CAST(? AS VARCHAR({}))", *form.type.precision);
  if (name.word == "datetime") {
    form.trap = Catch::ticks;
    // As a datetime2, which the driver sends, .003 does not equal a tick.
    form.parameter = "CAST(? AS datetime)";
  }
  if (name.word == "smalldatetime") form.trap = Catch::minutes;
  // It would cut off more.
  if (name.word == "uniqueidentifier") form.type.precision = 36;
  form.lacks_equality = name.is_any({"text", "ntext", "xml", "image"});
  if (name.word == "image") {
    form.match = "CAST({column} AS VARBINARY(MAX)) = {value}";
  } else if (form.lacks_equality) {
    if (name.word == "xml") form.parameter = "CAST(? AS xml)";
  }
}

/// It ignores padding only between two CHARs, and a parameter is none.
void adjust_for_oracle(const TypeName& name, ColumnForm& form) {
  if (!form.type.precision) return;
  if (name.word == "char") form.parameter = fmt::format("CAST(? AS CHAR({} CHAR))", *form.type.precision);
  if (name.word == "nchar") form.parameter = fmt::format("CAST(? AS NCHAR({}))", *form.type.precision);
}

}  // namespace

ColumnForm form_named(std::string_view name, Vendor vendor) {
  const TypeName parts(name);
  ColumnForm form = vendor == Vendor::postgresql ? postgresql_form(parts)
                    : vendor == Vendor::mariadb  ? mariadb_form(parts)
                                                 : sqlite_form(parts);
  form.name = name;
  // Such a type may have several spellings of one value, and DDL must restate it as it is.
  const bool is_plain_text = parts.has("char") || parts.has("clob") || parts.is_any({"text", "longtext"});
  if (form.type.kind == Kind::varchar && (!is_plain_text || (form.unit == Unit::byte && form.type.precision)))
    form.type.native = native_type_name(name);
  return form;
}

ColumnForm form_described(const ResultColumn& column, Vendor vendor) {
  const TypeName name(column.described.type_name);
  ColumnForm form{.type = {column.type.kind, column.type.precision, column.type.scale},
                  .name = column.described.type_name,
                  .unit = profile_of(vendor).types.unit};
  if (form.type.kind == Kind::character) form.type.kind = Kind::varchar;
  // Db2's DECFLOAT has 16 digits or 34.
  if (form.type.kind == Kind::decimal && !form.type.precision)
    form.significant_digits = name.word == "number"                                    ? 38
                              : name.word == "decfloat" && column.described.size >= 34 ? 34
                                                                                       : 15;
  if (form.type.kind == Kind::varbinary && name.is_any({"binary", "char"})) form.trap = Catch::padding;
  if (vendor == Vendor::sqlserver) adjust_for_sqlserver(name, form);
  if (vendor == Vendor::oracle) adjust_for_oracle(name, form);
  return form;
}

}  // namespace penstock::odbc::writing
