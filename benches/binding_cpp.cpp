// Batch calls made bare, into memory that the caller already holds, and through the binding, which makes a new vector.
// Each returns the last number of its result, or NaN if it failed.

#include <cmath>
#include <gridlens.hpp>

namespace {

/// Lends a handle that Python owns to the binding.
template <class Owner, class Work>
double borrowing(typename Owner::Native* handle, Work work) {
    Owner owner(handle);
    double last = NAN;
    try {
        last = work(owner);
    } catch (const gridlens::Error&) {
    }
    static_cast<void>(owner.release());
    return last;
}

}  // namespace

extern "C" {

double score_bare(gridlens_iforest* forest, const double* rows, size_t n_rows, size_t n_cols, double* scores) {
    gridlens_error error;
    if (gridlens_iforest_score(forest, rows, n_rows, n_cols, scores, n_rows, nullptr, &error)) return NAN;
    return scores[n_rows - 1];
}

double score_bound(gridlens_iforest* forest, const double* rows, size_t n_rows, size_t n_cols) {
    return borrowing<gridlens::Iforest>(
        forest, [&](const auto& model) { return model.score({{rows, n_rows * n_cols}, n_cols}).back(); });
}

double predict_bare(gridlens_diagnoser* model, const double* rows, size_t n_rows, size_t n_cols, double* results) {
    gridlens_error error;
    size_t len = n_rows * gridlens_diagnoser_class_count(model);
    if (gridlens_diagnoser_predict(model, rows, n_rows, n_cols, results, len, nullptr, &error)) return NAN;
    return results[len - 1];
}

double predict_bound(gridlens_diagnoser* diagnoser, const double* rows, size_t n_rows, size_t n_cols) {
    return borrowing<gridlens::Diagnoser>(
        diagnoser, [&](const auto& model) { return model.predict({{rows, n_rows * n_cols}, n_cols}).values.back(); });
}
}
