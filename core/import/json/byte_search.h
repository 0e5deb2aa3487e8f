#pragma once

#include <bit>

#if defined(__SSE2__) || defined(_M_X64)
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

} // namespace traceloom::json
