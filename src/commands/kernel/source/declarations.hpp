// Finds the names of members and parameters in preprocessed OpenCL C or CUDA. Every number is left
// to the compiler, and what is not understood makes a record incomplete.
#pragma once

#include <map>

#include "commands/kernel/source/tokens.hpp"

namespace gpuinfo {

class Declarations {
 public:
  /// What a declaration says of a type.
  struct Type {
    std::optional<size_t> record;
    std::string name, scope;  ///< Another type that it stands for, and where that was written.
    int rank = 0;             ///< The dimensions of an array.
  };
  struct Member {
    std::string name;
    Type type;
    bool flexible = false;
  };
  struct Record {
    std::vector<Member> members;
    bool complete = true;
  };
  struct Resolved {
    const Record* record = nullptr;  ///< Of the elements, for an array.
    int rank = 0;
  };

  explicit Declarations(std::string_view preprocessed = "");

  Resolved resolve(Type type) const;
  /// Of a type as the user typed it: "Params", "struct Params" or "ns::Pair<int>".
  Resolved resolve(const std::string& typed) const;
  /// How to write that type after the source.
  std::string spelling(const std::string& typed, bool cpp) const;

  /// The names and declarations of a function's parameters. Empty unless they are certain.
  std::vector<std::pair<std::string, std::string>> parameters(const std::string& function,
                                                              size_t count) const;

 private:
  friend class DeclarationParser;
  using Names = std::map<std::string, Type>;

  /// A name that is a struct's tag starts with a space.
  const Names::value_type* look_up(const std::string& name, std::string scope) const;

  std::vector<SourceToken> tokens_;
  std::vector<Record> records_;
  Names names_;
};

}  // namespace gpuinfo
