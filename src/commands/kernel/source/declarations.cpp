#include "commands/kernel/source/declarations.hpp"

#include <utility>

#include "base/json.hpp"
#include "commands/kernel/source/expansion.hpp"

namespace gpuinfo {
namespace {

using TokenList = std::vector<SourceToken>;

bool is_record_key(const SourceToken& token) {
  return token.is_any_of({"struct", "union", "class"});
}

bool is_qualifier(const SourceToken& token) {
  return token.is_any_of({"const", "volatile", "mutable", "typedef", "typename", "restrict",
                          "__restrict", "__restrict__", "__global", "__local", "__constant",
                          "__private", "__generic"});
}

bool is_builtin_type(const SourceToken& token) {
  return token.is_any_of(
      {"char", "short", "int", "long", "unsigned", "signed", "float", "double", "bool"});
}

TokenList without_attributes(const TokenList& tokens) {
  TokenList kept;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any_of({"__attribute__", "__attribute", "alignas", "_Alignas", "__align__",
                             "__declspec", "__location__", "_Pragma"})) {
      const size_t start = std::exchange(i, closing_bracket(tokens, i + 1));
      const bool marks_kernel =
          i - start <= 5 && std::count(&tokens[start], tokens.data() + i, "global") > 0;
      if (marks_kernel) kept.push_back({"__global__", true});
    } else if (tokens[i] == "[" && i + 1 < tokens.size() && tokens[i + 1] == "[") {
      i = closing_bracket(tokens, i);
    } else if (tokens[i] != "__extension__") {
      kept.push_back(tokens[i]);
    }
  }
  return kept;
}

/// The position of the first of `marks` that is in no brackets, or the end.
size_t find_outside(TokenSpan tokens, std::initializer_list<std::string_view> marks) {
  bool in_value = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any_of(marks)) return i;
    in_value |= tokens[i] == "=";
    if (tokens[i].is_any_of({"(", "[", "{"}) || (tokens[i] == "<" && !in_value))
      i = closing_bracket(tokens, i);
  }
  return tokens.size();
}

std::vector<TokenSpan> between_commas(TokenSpan tokens) {
  std::vector<TokenSpan> parts;
  while (!tokens.empty()) {
    parts.push_back(tokens.first(find_outside(tokens, {","})));
    tokens = tokens.subspan(std::min(parts.back().size() + 1, tokens.size()));
  }
  return parts;
}

/// The position of the parenthesis that opens a function's parameters, or the end.
size_t parameter_list(TokenSpan tokens) {
  const size_t at = find_outside(tokens, {"(", "=", ":", "operator"});
  if (at + 1 >= tokens.size() || tokens[at] == "operator")
    return at < tokens.size() && tokens[at] == "operator" ? at : tokens.size();
  if (tokens[at] != "(" || tokens[at + 1].is_any_of({"*", "&"})) return tokens.size();
  if (at == 0 || !tokens[at - 1].is_any_of({"typeof", "__typeof__", "__typeof", "decltype"}))
    return at;
  const size_t end = std::min(closing_bracket(tokens, at) + 1, tokens.size());
  return end + find_outside(tokens.subspan(end), {"("});
}

/// The last type that these tokens name, such as "ns::Pair", or " Params" for a tag.
std::string type_named_by(TokenSpan tokens) {
  std::string name;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any_of({"<", "("})) {
      i = closing_bracket(tokens, i);
    } else if (is_record_key(tokens[i])) {
      name = " ";
    } else if (tokens[i] == "::" && !trim(name).empty()) {
      name += "::";
    } else if (tokens[i].is_name() && !is_qualifier(tokens[i])) {
      name = (name == " " || name.ends_with("::") ? name : "") + tokens[i].text;
    }
  }
  return name;
}

/// One name of a declaration, such as `*p` or `m[4][4] = {}`.
struct Declarator {
  Declarator(TokenSpan tokens, bool has_type) {
    bit_field = find_outside(tokens, {":"}) < find_outside(tokens, {"=", "{"});
    tokens = tokens.first(find_outside(tokens, {"=", "{", ":"}));
    size_t words = has_type ? 0 : 1, at = 0;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const bool inner =
          tokens[i] == "(" && i + 1 < tokens.size() && tokens[i + 1].is_any_of({"*", "&"});
      pointer |= tokens[i] == "*";
      reference |= tokens[i] == "&";
      if (tokens[i] == ")") break;  // The rest describes what a pointer points to.
      if (tokens[i] == "[") flexible |= ++rank == 1 && closing_bracket(tokens, i) == i + 1;
      if (tokens[i].is_any_of({"[", "(", "<"}) && !inner) i = closing_bracket(tokens, i);
      if (i >= tokens.size() || !tokens[i].is_name() || is_qualifier(tokens[i]) ||
          is_record_key(tokens[i]))
        continue;
      words += i > 0 && tokens[i - 1] == "::" ? 0 : 1;
      at = i;
    }
    if (words >= 2 && !is_builtin_type(tokens[at])) name = tokens[at].text;
    type_name = type_named_by(name.empty() ? tokens : tokens.first(at));
  }

  std::string name, type_name;
  int rank = 0;
  bool pointer = false, reference = false, flexible = false, bit_field = false;
};

}  // namespace

/// Reads the statements of a file, a namespace or a record's body.
class DeclarationParser {
 public:
  using Record = Declarations::Record;

  DeclarationParser(Declarations& all, std::string scope, int depth)
      : all_(all), scope_(std::move(scope)), depth_(depth) {}

  /// Returns the members, which matter only for a record.
  Record read(TokenSpan tokens, bool is_public = true) {
    record_.complete = depth_ < kDeepestNesting;
    is_public_ = is_public;
    while (!tokens.empty() && depth_ < kDeepestNesting)
      tokens = tokens.subspan(std::min(read_statement(tokens) + 1, tokens.size()));
    return record_;
  }

 private:
  static TokenSpan inside(TokenSpan tokens, size_t open) {
    return tokens.subspan(open + 1, closing_bracket(tokens, open) - open - 1);
  }

  /// Returns the position of its last token.
  size_t read_statement(TokenSpan tokens) {
    const SourceToken& first = tokens.front();
    if (first == kUnreadSource) record_.complete = false;
    if (first == kUnreadSource || first == ";" || tokens.size() < 2) return 0;
    if (first.is_any_of({"public", "protected", "private"}) && tokens[1] == ":") {
      is_public_ = first == "public";
      return 1;
    }
    if (first == "template" && tokens[1] == "<") {
      for (const TokenSpan part : between_commas(inside(tokens, 1)))
        template_parameters_.push_back(type_named_by(part.first(find_outside(part, {"="}))));
      return closing_bracket(tokens, 1);
    }
    const bool linkage = first == "extern" && tokens.size() > 2 && tokens[2] == "{";
    if (const size_t open = tokens[first == "inline" ? 1 : 0] == "namespace" || linkage
                                ? find_outside(tokens, {"{", ";"})
                                : tokens.size();
        open < tokens.size() && tokens[open] == "{") {
      const std::string name =
          linkage || first == "inline" ? "" : type_named_by(tokens.subspan(1, open - 1));
      DeclarationParser(all_, name.empty() ? scope_ : scope_ + name + "::", depth_ + 1)
          .read(inside(tokens, open));
      return closing_bracket(tokens, open);
    }
    const size_t last = read_declaration(tokens);
    template_parameters_.clear();
    return last;
  }

  size_t read_declaration(TokenSpan tokens) {
    TokenList words;
    std::optional<size_t> defined;
    bool tagged = false, in_body = false;
    size_t i = 0;
    for (; i < tokens.size() && tokens[i] != ";"; ++i) {
      const size_t end = tokens[i].is_any_of({"(", "[", "{"}) ? closing_bracket(tokens, i) : i;
      if (end == tokens.size()) break;
      const size_t key = tokens[i] == "{"
                             ? find_outside(words, {"struct", "union", "class", "enum"})
                             : words.size();
      if (tokens[i] == "{" && parameter_list(words) < words.size()) {
        // A constructor's initial values may be in braces too.
        in_body = end + 1 == tokens.size() || !tokens[end + 1].is_any_of({",", "{"});
      } else if (key < words.size() && find_outside(words, {"="}) == words.size()) {
        tagged = key + 1 < words.size() || words[key] == "enum";
        if (words[key] != "enum")
          defined = read_record(TokenSpan(words).subspan(key), inside(tokens, i));
        words.resize(key);
        words.push_back({"int"});  // Any word will do in the type's place.
      } else {
        std::ranges::copy(tokens.subspan(i, end - i + 1), std::back_inserter(words));
      }
      i = end;
      if (in_body) break;
    }
    if (words.size() == 1 && defined && !tagged) {
      adopt(all_.records_[*defined]);
    } else if (!words.empty()) {
      declare(words, defined);
    }
    if (i >= tokens.size() || (tokens[i] != ";" && !in_body)) record_.complete = false;
    return i;
  }

  /// The members of an anonymous record or of a base count as this record's.
  void adopt(const Record& other) {
    constexpr size_t kMostMembers = 10000;
    const bool fits = is_public_ && record_.members.size() + other.members.size() < kMostMembers;
    record_.complete &= other.complete && fits;
    if (!fits) return;
    // A probe cannot reach a base's member that a later one hides.
    const auto hidden =
        std::erase_if(record_.members, [&other](const Declarations::Member& member) {
          return std::ranges::count(other.members, member.name, &Declarations::Member::name) > 0;
        });
    record_.complete &= hidden == 0;
    std::ranges::copy(other.members, std::back_inserter(record_.members));
  }

  size_t read_record(TokenSpan head, TokenSpan body) {
    const size_t colon = find_outside(head, {":"});
    const size_t named = colon - (colon > 2 && head[colon - 1] == "final" ? 1 : 0);
    const std::string tag(trim(type_named_by(head.first(named))));
    DeclarationParser inner(all_, tag.empty() ? scope_ : scope_ + tag + "::", depth_ + 1);
    // The type of a template parameter is not known here, even if another type has the same name.
    for (const std::string& name : template_parameters_)
      all_.names_[inner.scope_ + std::string(trim(name))] = {};
    Record record = inner.read(body, head.front() != "class");
    inner.record_ = {};
    for (const TokenSpan base : between_commas(head.subspan(std::min(colon + 1, head.size())))) {
      const auto has = [base](const char* word) {
        return find_outside(base, {word}) < base.size();
      };
      const Record* inherited =
          all_.resolve(Declarations::Type{.name = type_named_by(base), .scope = inner.scope_})
              .record;
      inner.is_public_ =
          !has("virtual") &&
          (has("public") || (head.front() != "class" && !has("private") && !has("protected")));
      inner.adopt(inherited ? *inherited : Record{.complete = false});
    }
    inner.is_public_ = true;
    inner.adopt(record);
    all_.records_.push_back(inner.record_);
    const size_t number = all_.records_.size() - 1;
    // A second definition specialises a template, and only the compiler knows which one applies.
    if (const auto [entry, is_new] =
            all_.names_.emplace(" " + scope_ + tag, Declarations::Type{number});
        !is_new && !tag.empty())
      all_.records_[entry->second.record.value()].complete = false;
    return number;
  }

  void declare(TokenSpan words, std::optional<size_t> defined) {
    const auto has = [words](std::initializer_list<std::string_view> any) {
      return find_outside(words, any) < words.size();
    };
    if (has({"virtual"})) record_.complete = false;
    if (words.front() == "using" && words.size() > 3 && words[2] == "=") {
      const Declarator aliased(words.subspan(3), true);
      all_.names_[scope_ + words[1].text] = type_of(aliased, aliased.type_name, defined);
    } else if (words.front() == "using" && words.size() > 3 && words[1] != "namespace") {
      all_.names_[scope_ + words.back().text] = {.name = type_named_by(words.subspan(1)),
                                                 .scope = scope_};
    }
    if (has({"using", "static", "friend", "extern", "static_assert", "_Static_assert", "virtual"}))
      return;
    if (const size_t list = parameter_list(words); list < words.size()) {
      // `int (x);` is a member, and only a function's name comes after another word.
      const bool is_constructor =
          list > 0 && ("::" + scope_).ends_with("::" + words[list - 1].text + "::");
      if (words[list] == "(" && !is_constructor && Declarator(words.first(list), true).name.empty())
        record_.complete = false;
      return;
    }
    std::optional<std::string> type_name;
    for (const TokenSpan part : between_commas(words)) {
      const Declarator one(part, !type_name);
      if (!type_name) type_name = one.type_name;
      if (has({"typedef"})) {
        if (!one.name.empty()) all_.names_[scope_ + one.name] = type_of(one, *type_name, defined);
        continue;
      }
      // None of these has an offset that a probe could take.
      const bool unmeasurable =
          one.bit_field || one.reference || (!one.name.empty() && !is_public_);
      if (!unmeasurable && !one.name.empty()) {
        record_.members.push_back({one.name, type_of(one, *type_name, defined), one.flexible});
      } else if (unmeasurable || words.size() > 2 ||
                 (!is_record_key(words.front()) && words.front() != "int")) {
        record_.complete = false;
      }
    }
  }

  Declarations::Type type_of(const Declarator& one, const std::string& name,
                             std::optional<size_t> defined) const {
    if (one.pointer) return {.rank = one.rank};
    return {defined, name, scope_, one.rank};
  }

  Declarations& all_;
  std::string scope_;
  int depth_;
  Record record_;
  Strings template_parameters_;
  bool is_public_ = true;
};

Declarations::Declarations(std::string_view preprocessed)
    : tokens_(without_attributes(tokenize_source(preprocessed))) {
  DeclarationParser(*this, "", 0).read(tokens_);
}

const Declarations::Names::value_type* Declarations::look_up(const std::string& name,
                                                             std::string scope) const {
  const std::string bare(trim(name));
  if (bare.empty()) return nullptr;
  // The last two are PoCL's; see without_pocl_prefix().
  while (true) {
    for (const std::string& key :
         {name == bare ? scope + bare : "", " " + scope + bare, "_cl_" + bare, " _cl_" + bare}) {
      if (const auto found = names_.find(key); found != names_.end()) return &*found;
    }
    if (scope.empty()) break;
    const size_t outer = scope.rfind("::", scope.size() - 3);
    scope.resize(outer == std::string::npos ? 0 : outer + 2);
  }
  // It may come from `using namespace`, or be a tag that C makes global.
  const auto is_meant = [ending = "::" + bare](const auto& entry) {
    return entry.first.ends_with(ending);
  };
  return std::ranges::count_if(names_, is_meant) == 1 ? &*std::ranges::find_if(names_, is_meant)
                                                      : nullptr;
}

Declarations::Resolved Declarations::resolve(Type type) const {
  int rank = type.rank;
  for (int hops = 0; !type.record && hops < kDeepestNesting; ++hops) {
    const auto* found = look_up(type.name, type.scope);
    if (!found) break;
    type = found->second;
    rank += type.rank;
  }
  return {type.record ? &records_[*type.record] : nullptr, rank};
}

Declarations::Resolved Declarations::resolve(const std::string& typed) const {
  return resolve(Type{.name = type_named_by(tokenize_source(typed))});
}

std::string Declarations::spelling(const std::string& typed, bool cpp) const {
  const std::string name = type_named_by(tokenize_source(typed));
  const auto* found = look_up(name, "");
  if (!found || name.starts_with(' ')) return typed;
  if (cpp)
    return std::string(trim(found->first)) + typed.substr(std::min(typed.find('<'), typed.size()));
  if (!found->first.starts_with(' ')) return typed;
  const bool is_union =
      std::ranges::adjacent_find(tokens_, [&name](const auto& key, const auto& tag) {
        return key == "union" && tag == name;
      }) != tokens_.end();
  return (is_union ? "union " : "struct ") + name;
}

std::vector<std::pair<std::string, std::string>> Declarations::parameters(
    const std::string& function, size_t count) const {
  std::vector<std::pair<std::string, std::string>> found;
  for (size_t i = 1; i + 1 < tokens_.size(); ++i) {
    if (tokens_[i] != function || tokens_[i + 1] != "(" ||
        !tokens_[i - 1].is_any_of({"void", "::"}))
      continue;
    const size_t end = closing_bracket(tokens_, i + 1);
    const auto parts = between_commas(TokenSpan(tokens_).subspan(i + 2, end - i - 2));
    if (parts.size() != count || end + 1 >= tokens_.size() || tokens_[end + 1] != "{") continue;
    size_t start = i;
    while (start > 0 && !tokens_[start].is_any_of({";", "}", "__global__"})) --start;
    if (tokens_[start] != "__global__") continue;
    if (!found.empty()) return {};  // An overload.
    for (const TokenSpan part : parts)
      found.emplace_back(Declarator(part, true).name,
                         spell_tokens(part.first(find_outside(part, {"="}))));
  }
  return found;
}

}  // namespace gpuinfo
