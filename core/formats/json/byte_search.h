#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#define TRACELOOM_HAS_SSE2
#include <emmintrin.h>
#endif

namespace traceloom::json {

// Searches of 16 bytes at a time. They may read that far past `end`, and return `end` or beyond if nothing is found.

#ifdef TRACELOOM_HAS_SSE2
template <class Test>
[[gnu::always_inline]] inline const char* findFirst(const char* at, const char* end, Test test)
{
    for (; at < end; at += 16) {
        if (const auto found = unsigned(_mm_movemask_epi8(test(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at))))))
            return at + std::countr_zero(found);
    }
    return end;
}
#endif

template <char... Wanted>
[[gnu::always_inline]] inline const char* findAnyOf(const char* at, const char* end)
{
#ifdef TRACELOOM_HAS_SSE2
    return findFirst(at, end, [](__m128i bytes) {
        __m128i hits = _mm_setzero_si128();
        ((hits = _mm_or_si128(hits, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(Wanted)))), ...);
        return hits;
    });
#else
    while (at < end && ((*at != Wanted) && ...))
        ++at;
    return at;
#endif
}

// The first quote, backslash, control character or byte beyond ASCII.
[[gnu::always_inline]] inline const char* endOfPlainText(const char* at, const char* end)
{
#ifdef TRACELOOM_HAS_SSE2
    return findFirst(at, end, [](__m128i bytes) {
        return _mm_or_si128(
            _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')),
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
    });
#else
    while (at < end && static_cast<signed char>(*at) >= ' ' && *at != '"' && *at != '\\')
        ++at;
    return at;
#endif
}

[[gnu::always_inline]] inline const char* endOfDigits(const char* at, const char* end)
{
#ifdef TRACELOOM_HAS_SSE2
    return findFirst(at, end, [](__m128i bytes) {
        return _mm_or_si128(_mm_cmplt_epi8(bytes, _mm_set1_epi8('0')), _mm_cmpgt_epi8(bytes, _mm_set1_epi8('9')));
    });
#else
    while (at < end && *at >= '0' && *at <= '9')
        ++at;
    return at;
#endif
}

// Reads no byte beyond either.
[[gnu::always_inline]] inline bool areEqualBytes(const char* a, const char* b, std::size_t size)
{
    if (size < 8 || size > 32)
        return std::memcmp(a, b, size) == 0;
    const auto differences = [&](std::size_t at) {
        std::uint64_t x = 0;
        std::uint64_t y = 0;
        std::memcpy(&x, a + at, sizeof x);
        std::memcpy(&y, b + at, sizeof y);
        return x ^ y;
    };
    const std::size_t last = size - 8;
    return (differences(0) | differences(std::min<std::size_t>(8, last)) |
            differences(std::min<std::size_t>(16, last)) | differences(last)) == 0;
}

// Of 1 to 19 digits. It may read the 16 bytes before their end.
[[gnu::always_inline]] inline std::uint64_t valueOfDigits(const char* first, const char* end)
{
    std::uint64_t value = 0;
#ifdef TRACELOOM_HAS_SSE2
    for (; end - first > 16; ++first)
        [[unlikely]] value = value * 10 + unsigned(*first - '0');
    static constexpr std::array<char, 32> masks{0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                                15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15};
    // Neighbours are summed into pairs, fours and eights.
    __m128i sums = _mm_and_si128(_mm_loadu_si128(reinterpret_cast<const __m128i*>(end - 16)),
                                 _mm_loadu_si128(reinterpret_cast<const __m128i*>(masks.data() + (end - first))));
    sums = _mm_srli_epi16(_mm_mullo_epi16(sums, _mm_set1_epi16(10 << 8 | 1)), 8);
    sums = _mm_madd_epi16(sums, _mm_set1_epi32(1 << 16 | 100));
    sums = _mm_madd_epi16(_mm_packs_epi32(sums, sums), _mm_set1_epi32(1 << 16 | 10'000));
    const auto halves = std::uint64_t(_mm_cvtsi128_si64(sums));
    return value * 10'000'000'000'000'000 + (halves & 0xFFFFFFFF) * 100'000'000 + (halves >> 32);
#else
    for (; first < end; ++first)
        value = value * 10 + unsigned(*first - '0');
    return value;
#endif
}

} // namespace traceloom::json
