// The linear algebra of LAPACK, cuSOLVER, hipSOLVER and the TPU. They share their routines, and
// differ in how they spell options and in the order of their results. Most have a result `info`,
// which is 0 for success. Where a kernel here cannot fail, it leaves that out.
#include <algorithm>

#include "core/number_text.h"
#include "eval/kernels/custom_call.h"
#include "eval/kernels/solvers.h"
#include "eval/lanes/map.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"
#include "factors.h"
#include "options.h"
#include "reflections.h"
#include "spectra.h"

namespace xlatool::eval {
namespace {

// Returns the kernel of a routine that takes at least `operands` arrays, and gives the call's first
// results.
template <class Routine>
Kernel OnOperands(size_t operands, Routine routine) {
  return [operands, routine](Call& call) {
    call.RequireCounts(operands, 0);
    Tensors results = routine(call.operands);
    call.RequireCounts(operands, results.size());
    std::ranges::move(results, call.results.begin());
  };
}

// Returns the kernel of a routine that takes one batch of matrices.
template <class Routine>
Kernel OnMatrices(Routine routine) {
  return OnOperands(1, [routine](Operands in) -> Tensors { return routine(in[0]); });
}

bool IsLower(const RoutineOptions& options) {
  return options.Has("lower") ? options.Flag("lower") : options.Letter("uplo", "LU") == 'L';
}

// Cholesky factorization.

Kernel MakePotrf(const Setup& setup) {
  return OnMatrices([is_lower = IsLower(RoutineOptions(setup))](const Tensor& matrices) {
    return FactorCholesky(matrices, is_lower);
  });
}

// XLA's own call has scratch memory between its two results.
Kernel MakeXlaPotrf(const Setup& setup) {
  return OnMatrices([is_lower = RoutineOptions(setup).IsSet("lower")](const Tensor& matrices) {
    const Tensors found = FactorCholesky(matrices, is_lower);
    return Tensors{found[0], {}, found[1]};
  });
}

Kernel MakeCholeskyUpdate(const Setup& /*setup*/) {
  return OnOperands(2, [](Operands in) { return UpdateCholesky(in[0], in[1]); });
}

Kernel MakeSyrk(const Setup& setup) {
  return OnOperands(4, [transposes = RoutineOptions(setup).Flag("transpose")](Operands in) {
    const Tensor factor = transposes ? MatricesTransposed(in[0]) : in[0];
    return Tensors{AddSymmetricProduct(factor, in[1], in[2], in[3])};
  });
}

// LU factorization.

Kernel MakeGetrf(const Setup& /*setup*/) { return OnMatrices(FactorLu); }

// The TPU counts pivots from 0, and gives the permutation in place of `info`.
Kernel MakeLuDecomposition(const Setup& /*setup*/) {
  return OnMatrices([](const Tensor& matrices) {
    const Tensors found = FactorLu(matrices);
    const Tensor pivots = Apply(Op::kSubtract, {found[1], Scalar(Types().s32, 1)});
    return Tensors{found[0], pivots, PermutationOf(pivots, matrices.dims[matrices.rank() - 2])};
  });
}

Kernel MakePivotsToPermutation(const Setup& setup) {
  ThrowUnless(setup.result().rank() > 0, "its result is no list");
  return OnOperands(1, [size = setup.result().dims.back()](Operands in) {
    return Tensors{PermutationOf(in[0], size)};
  });
}

// QR factorization, and the tridiagonal form.

Kernel MakeGeqrf(const Setup& /*setup*/) { return OnMatrices(FactorQr); }

Kernel MakeGeqp3(const Setup& /*setup*/) {
  return OnOperands(2, [](Operands in) { return FactorQrWithPivots(in[0], in[1]); });
}

Kernel MakeOrgqr(const Setup& /*setup*/) {
  return OnOperands(2, [](Operands in) { return Tensors{MultiplyReflections(in[0], in[1])}; });
}

Kernel MakeOrmqr(const Setup& setup) {
  const RoutineOptions options(setup);
  const ReflectionSide side{options.Flag("left"), options.Flag("transpose")};
  return OnOperands(
      3, [side](Operands in) { return Tensors{ApplyReflections(in[0], in[1], in[2], side)}; });
}

Kernel MakeSytrd(const Setup& setup) {
  return OnMatrices([is_lower = IsLower(RoutineOptions(setup))](const Tensor& matrices) {
    return TridiagonalForm(matrices, is_lower);
  });
}

// Triangular and tridiagonal systems.

// Older releases pass a third operand, which scales the solution.
Kernel MakeTrsm(const Setup& setup) {
  using Transpose = SolveOptions::Transpose;
  const RoutineOptions given(setup);
  SolveOptions options{.left_side = given.Letter("side", "LR") == 'L',
                       .lower = IsLower(given),
                       .unit_diagonal = given.Letter("diag", "UN") == 'U',
                       .transpose = Transpose::kNone};
  const char transpose = given.Letter("trans_x", "NTC");
  if (transpose != 'N')
    options.transpose = transpose == 'T' ? Transpose::kTranspose : Transpose::kAdjoint;
  return OnOperands(2, [options](Operands in) {
    if (in.size() > 2) in[1] = Apply(Op::kMultiply, {Converted(in[2], *in[1].type), in[1]});
    return Tensors{SolveTriangular(in[0], in[1], options)};
  });
}

SolveOptions::Transpose TransposeNamed(std::string_view name) {
  if (name == "NO_TRANSPOSE") return SolveOptions::Transpose::kNone;
  if (name == "TRANSPOSE") return SolveOptions::Transpose::kTranspose;
  if (name == "ADJOINT") return SolveOptions::Transpose::kAdjoint;
  Throw(Unsupported("its option transpose_a is not supported"));
}

Kernel MakeXlaTrsm(const Setup& setup) {
  const RoutineOptions given(setup);
  const SolveOptions options{.left_side = given.IsSet("left_side"),
                             .lower = given.IsSet("lower"),
                             .unit_diagonal = given.IsSet("unit_diagonal"),
                             .transpose = TransposeNamed(given.Choice("transpose_a"))};
  return OnOperands(
      2, [options](Operands in) { return Tensors{SolveTriangular(in[0], in[1], options)}; });
}

constexpr size_t kDiagonals = 3;

Kernel MakeGtsv(const Setup& /*setup*/) {
  return OnOperands(kDiagonals + 1, [](Operands in) {
    return SolveTridiagonal(in.first(kDiagonals), in[kDiagonals]);
  });
}

// cuSPARSE gives only the solutions. It has no `info`, so those of a singular system are NaN.
Kernel MakeGtsv2(const Setup& /*setup*/) {
  return OnOperands(kDiagonals + 1, [](Operands in) {
    const Tensors found = SolveTridiagonal(in.first(kDiagonals), in[kDiagonals]);
    return Tensors{WithNansWhere(found.back(), found[kDiagonals])};
  });
}

// Eigenvalues. The algorithms that a call can choose from differ only in their rounding.

Kernel HermitianKernel(bool is_lower) {
  return OnMatrices([is_lower](const Tensor& matrices) {
    const auto [values, vectors] = HermitianEigenpairs(matrices, is_lower);
    return Tensors{vectors, values};
  });
}

Kernel MakeSyevd(const Setup& setup) { return HermitianKernel(IsLower(RoutineOptions(setup))); }

// The older calls have a C struct as their config. Its second int is the library's fill mode.
Kernel MakeOlderSyevd(const Setup& setup) {
  constexpr int32_t kCudaLower = 0, kCudaUpper = 1, kRocmUpper = 121, kRocmLower = 122;
  const std::string_view config = setup.attributes().backend_config();
  ThrowUnless(config.size() >= 2 * sizeof(int32_t), "its backend_config is too short");
  const auto mode = Load<int32_t>(config.data() + sizeof(int32_t));
  const bool is_lower = mode == kCudaLower || mode == kRocmLower;
  ThrowUnless(is_lower || mode == kCudaUpper || mode == kRocmUpper,
              "its backend_config names no triangle");
  return HermitianKernel(is_lower);
}

// The config is "lower,sorts,iterations,tolerance". Where any order is allowed, so is a sorted one.
Kernel MakeEigh(const Setup& setup) {
  const std::string_view config = setup.attributes().backend_config();
  const bool is_lower = config.starts_with("1,");
  ThrowUnless(is_lower || config.starts_with("0,"), "its backend_config names no triangle");
  return HermitianKernel(is_lower);
}

void RequireNoLeftVectors(const Setup& setup) {
  const RoutineOptions options(setup);
  if (options.Has("left") ? options.Flag("left") : options.Letter("compute_left", "NV") == 'V')
    Throw(Unsupported("left eigenvectors are not supported"));
}

// A real matrix's values come as their real and imaginary parts.
Kernel MakeGeev(const Setup& setup) {
  RequireNoLeftVectors(setup);
  return OnMatrices([](const Tensor& matrices) -> Tensors {
    const Eigenpairs pairs = GeneralEigenpairs(matrices);
    if (matrices.type->is_complex()) return {pairs.values, {}, pairs.vectors};
    const Tensor imaginary_parts = Apply({Op::kImag}, {pairs.values}, &Types().f64);
    return {pairs.values, imaginary_parts, {}, UnpackedVectors(pairs)};
  });
}

// Here and in an SVD, the first result is the operand's memory, which the library leaves undefined.
Kernel MakeCusolverGeev(const Setup& setup) {
  RequireNoLeftVectors(setup);
  return OnMatrices([](const Tensor& matrices) {
    const Eigenpairs pairs = GeneralEigenpairs(matrices);
    return Tensors{matrices, pairs.values, {}, pairs.vectors};
  });
}

// Singular values.

SingularVectors WantedVectors(const RoutineOptions& options) {
  using enum SingularVectors;
  if (options.Has("compute_uv")) {
    if (!options.Flag("compute_uv")) return kNone;
    return options.Flag("full_matrices") ? kFull : kThin;
  }
  const char mode = options.Letter("mode", "ASN");
  if (mode == 'N') return kNone;
  return mode == 'A' ? kFull : kThin;
}

// cuSOLVER takes a wide matrix as its transpose, so the two sets of vectors change places.
Kernel MakeGesvd(const Setup& setup) {
  const RoutineOptions options(setup);
  return OnMatrices([wanted = WantedVectors(options),
                     swaps = options.IsSet("transposed")](const Tensor& matrices) -> Tensors {
    const auto [values, u, vh] = SingularTripletsOf(matrices, wanted);
    if (swaps) return {matrices, values, vh, u};
    return {matrices, values, u, vh};
  });
}

// The Jacobi and the polar method give v, and not its adjoint.
Kernel MakeGesvdj(const Setup& setup) {
  return OnMatrices([wanted = WantedVectors(RoutineOptions(setup))](const Tensor& matrices) {
    const auto [values, u, vh] = SingularTripletsOf(matrices, wanted);
    return Tensors{matrices, values, u, vh.type ? Conjugated(MatricesTransposed(vh)) : vh};
  });
}

constexpr size_t kMatrixRank = 2;

CustomCall Factoring(std::string_view name, Kernel (*make)(const Setup&)) {
  return {.name = name, .make = make, .mixed_rank = kMatrixRank};
}

CustomCall Spectral(std::string_view name, Kernel (*make)(const Setup&)) {
  CustomCall call = Factoring(name, make);
  call.has_free_signs = true;
  call.note =
      "the signs of eigenvectors and singular vectors, and the order of a general matrix's "
      "eigenvalues, are LAPACK's; another library or other rounding can change them";
  return call;
}

const CustomCalls kLinearAlgebraCalls = {
    Factoring("lapack_?potrf_ffi", MakePotrf),
    Factoring("cusolver_potrf_ffi", MakePotrf),
    Factoring("__cusolver$cholesky", MakeXlaPotrf),
    Factoring("cu_cholesky_update_ffi", MakeCholeskyUpdate),
    Factoring("cusolver_syrk_ffi", MakeSyrk),

    Factoring("lapack_?getrf_ffi", MakeGetrf),
    Factoring("cusolver_getrf_ffi", MakeGetrf),
    Factoring("cusolver_getrf", MakeGetrf),
    Factoring("cublas_getrf_batched", MakeGetrf),
    Factoring("LuDecomposition", MakeLuDecomposition),
    {"cu_lu_pivots_to_permutation", MakePivotsToPermutation},

    Factoring("lapack_?geqrf_ffi", MakeGeqrf),
    Factoring("cusolver_geqrf_ffi", MakeGeqrf),
    Factoring("cusolver_geqrf", MakeGeqrf),
    Factoring("cublas_geqrf_batched", MakeGeqrf),
    Factoring("Qr", MakeGeqrf),
    Factoring("lapack_?geqp3_ffi", MakeGeqp3),
    Factoring("cuhybrid_geqp3", MakeGeqp3),
    Factoring("lapack_?orgqr_ffi", MakeOrgqr),
    Factoring("lapack_?ungqr_ffi", MakeOrgqr),
    Factoring("cusolver_orgqr_ffi", MakeOrgqr),
    Factoring("cusolver_orgqr", MakeOrgqr),
    Factoring("ProductOfElementaryHouseholderReflectors", MakeOrgqr),
    Factoring("lapack_?ormqr_ffi", MakeOrmqr),
    Factoring("lapack_?unmqr_ffi", MakeOrmqr),
    Factoring("cusolver_ormqr_ffi", MakeOrmqr),
    Factoring("lapack_?sytrd_ffi", MakeSytrd),
    Factoring("lapack_?hetrd_ffi", MakeSytrd),
    Factoring("cusolver_sytrd_ffi", MakeSytrd),

    Factoring("lapack_?trsm_ffi", MakeTrsm),
    Factoring("__cublas$triangularSolve", MakeXlaTrsm),
    {.name = "lapack_?gtsv_ffi", .make = MakeGtsv, .mixed_rank = 1},
    {.name = "cusparse_gtsv2_ffi", .make = MakeGtsv2, .mixed_rank = 1},

    Spectral("lapack_?syevd_ffi", MakeSyevd),
    Spectral("lapack_?heevd_ffi", MakeSyevd),
    Spectral("cusolver_syevd_ffi", MakeSyevd),
    Spectral("cusolver_syev[dj]", MakeOlderSyevd),
    Spectral("Eigh", MakeEigh),
    Spectral("lapack_?geev_ffi", MakeGeev),
    Spectral("cuhybrid_eig_*", MakeGeev),
    Spectral("cusolver_geev_ffi", MakeCusolverGeev),
    Spectral("lapack_?ges[dv]d_ffi", MakeGesvd),
    Spectral("cusolver_ges[dv]d_ffi", MakeGesvd),
    Spectral("cusolver_gesvd[jp]_ffi", MakeGesvdj),
};

}  // namespace
}  // namespace xlatool::eval
