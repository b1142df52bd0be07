#pragma once

// Copies between global and shared memory.

#include "codegen/polyhedral/kernel_writer.hpp"

namespace warptune::codegen::polyhedral {

/// Of the two copies of a prefetched group, the variable that says which is in use.
constexpr const char* stage_name = "wt_stage";

/// What kernels that copy in vectors or ahead of time need declared.
std::string staging_declarations(Language language);

class Stager {
 public:
  explicit Stager(KernelWriter& writer) : writer_(writer), out_(writer.out) {}

  std::string declaration(const SharedGroup& group) const;
  CText element(const SharedGroup& group, const std::vector<CText>& subscripts) const;
  bool is_prefetched(const SharedGroup& group) const;

  /// Copies the part of the box that satisfies `condition`. A prefetched group goes to the stage
  /// that is not in use, and may arrive as late as the next `await`.
  void copy(const SharedGroup& group, const Expr& condition, bool inwards);
  void await();
  /// Multiplies the box that is in use by the group's factor.
  void scale(const SharedGroup& group);

 private:
  /// Gets a thread's position in the box, and whether that is within it.
  using Visit = std::function<void(const std::vector<Expr>&, const Expr&)>;

  void for_each_item(const std::vector<Expr>& extents, bool unrolled, const Visit& visit);
  std::vector<Expr> box(const SharedGroup& group, bool padded) const;
  int64_t element_bytes(const SharedGroup& group) const;
  void copy_in_runs(const SharedGroup& group, const Expr& condition, bool inwards, int64_t run,
                    bool unrolled);
  void move(const SharedGroup& group, std::vector<Expr> near, std::vector<Expr> far, bool inwards,
            int64_t run);

  KernelWriter& writer_;
  Writer& out_;
};

}  // namespace warptune::codegen::polyhedral
