// How arrays, matrices and text go in and come out.
//
// Span, Bytes and Rows are parameter types. Like std::string_view they own nothing, so do not keep one made from a
// temporary.

#ifndef GRIDLENS_RANGES_HPP
#define GRIDLENS_RANGES_HPP

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace gridlens {
namespace detail {

/// The type of a contiguous range's elements, with its const.
template <class Range>
using Element = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

}  // namespace detail

/// A view of a vector, array, std::span or other contiguous range, of `{pointer, size}`, or of a braced list.
template <class T>
class Span {
public:
    constexpr Span() noexcept = default;
    constexpr Span(T* first, std::size_t count) noexcept : data_(first), size_(count) {}

    template <class Range, class = std::enable_if_t<std::is_convertible_v<detail::Element<Range> (*)[], T (*)[]>>>
    constexpr Span(Range&& range) : Span(std::data(range), static_cast<std::size_t>(std::size(range))) {}

    template <class U = T, class = std::enable_if_t<std::is_const_v<U>>>
    constexpr Span(std::initializer_list<std::remove_const_t<T>> list) noexcept : Span(list.begin(), list.size()) {}

    constexpr T* data() const noexcept { return data_; }
    constexpr std::size_t size() const noexcept { return size_; }
    constexpr bool empty() const noexcept { return size_ == 0; }
    constexpr T* begin() const noexcept { return data_; }
    constexpr T* end() const noexcept { return data_ + size_; }
    constexpr T& operator[](std::size_t index) const noexcept { return data_[index]; }

private:
    T* data_ = nullptr;
    std::size_t size_ = 0;
};

/// A view of stored bytes: a contiguous range of uint8_t, char or std::byte, such as a file read into a std::string.
class Bytes : public Span<const std::uint8_t> {
public:
    Bytes(const void* first, std::size_t count) noexcept : Span(static_cast<const std::uint8_t*>(first), count) {}

    template <class Range, class = std::enable_if_t<sizeof(detail::Element<const Range>) == 1>>
    Bytes(const Range& range) : Bytes(std::data(range), static_cast<std::size_t>(std::size(range))) {}
};

/// A row-major vector that knows its width.
template <class T>
struct Matrix {
    Matrix() = default;
    Matrix(std::size_t n_rows, std::size_t n_columns) : values(n_rows * n_columns), columns(n_columns) {}

    std::size_t rows() const noexcept { return columns ? values.size() / columns : 0; }
    Span<T> row(std::size_t index) noexcept { return {values.data() + index * columns, columns}; }
    Span<const T> row(std::size_t index) const noexcept { return {values.data() + index * columns, columns}; }
    T& operator()(std::size_t index, std::size_t column) noexcept { return row(index)[column]; }
    const T& operator()(std::size_t index, std::size_t column) const noexcept { return row(index)[column]; }

    std::vector<T> values;
    std::size_t columns = 0;
};

/// A view of row-major numbers: a Matrix, or `{values, n_columns}`.
///
/// The width is never taken from the model, as 6 rows of 4 columns would then pass for 4 rows of 6.
class Rows {
public:
    Rows(const Matrix<double>& matrix) : Rows(matrix.values, matrix.columns) {}

    Rows(Span<const double> values, std::size_t n_columns) : values_(values), columns_(n_columns) {
        if (n_columns == 0 || values.size() % n_columns != 0)
            detail::refuse(std::to_string(values.size()) + " values are not whole rows of " +
                           std::to_string(n_columns) + " columns");
    }

    const double* data() const noexcept { return values_.data(); }
    std::size_t rows() const noexcept { return values_.size() / columns_; }
    std::size_t columns() const noexcept { return columns_; }

private:
    Span<const double> values_;
    std::size_t columns_;
};

/// A copy of a name. One that holds a NUL is refused, as C would see only its start.
class Name {
public:
    Name(std::string_view text) : text_(text) {
        if (text.find('\0') != text.npos) detail::refuse("a name holds a NUL after \"" + std::string(c_str()) + '"');
    }
    Name(const std::string& text) : Name(std::string_view(text)) {}
    Name(const char* text) : text_(text ? text : "") {
        if (!text) detail::refuse("a name is a null pointer");
    }

    const char* c_str() const noexcept { return text_.c_str(); }

private:
    std::string text_;
};

/// Copies of names, from a braced list or any range of strings.
class Names {
public:
    Names() : Names(std::initializer_list<Name>()) {}
    Names(std::initializer_list<Name> list) : names_(list) { point(); }

    template <class Range, class = decltype(Name(*std::begin(std::declval<const Range&>())))>
    Names(const Range& range) : names_(std::begin(range), std::end(range)) {
        point();
    }

    // A copy would point into the original.
    Names(const Names&) = delete;
    Names& operator=(const Names&) = delete;

    /// Never null, which to C would mean "as they are" and not "none".
    const char* const* data() const noexcept { return pointers_.data(); }
    std::size_t size() const noexcept { return names_.size(); }
    bool empty() const noexcept { return names_.empty(); }

private:
    void point() {
        for (const Name& name : names_) pointers_.push_back(name.c_str());
        pointers_.push_back(nullptr);
    }

    std::vector<Name> names_;
    std::vector<const char*> pointers_;
};

namespace detail {

/// An optional argument: NULL when it is empty.
template <class Range>
auto or_null(const Range& range) noexcept {
    return range.empty() ? nullptr : range.data();
}

/// The same, for one whose length C takes from another argument.
template <class Range>
auto or_null(const char* what, const Range& range, std::size_t needed) {
    if (!range.empty()) require_count(what, range.size(), needed);
    return or_null(range);
}

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
    all.insert(all.end(), more.begin(), more.end());
}

}  // namespace detail
}  // namespace gridlens

#endif
