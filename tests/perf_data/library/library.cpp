// A library for the tests of symbols. Stripping it takes away the name of HIDDEN, and leaves the other.

namespace shop {

static int HIDDEN(int count) {
    return count + 1;
}

int exported(int count) {
    return HIDDEN(count);
}

}  // namespace shop

/// The two functions' addresses, leaf first.
extern "C" const void* const functions[] = {reinterpret_cast<const void*>(shop::HIDDEN),
                                            reinterpret_cast<const void*>(shop::exported)};
