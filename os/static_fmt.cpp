// Holds fmt's out-of-line functions; CMakeLists.txt says why.
#include <fmt/format-inl.h>

#include <locale>

namespace fmt::detail {

template void vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
template dragonbox::decimal_fp<float> dragonbox::to_decimal<float>(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal<double>(double) noexcept;

}  // namespace fmt::detail
