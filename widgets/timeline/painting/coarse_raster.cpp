#include "widgets/timeline/painting/coarse_raster.h"

namespace traceloom {
namespace {

constexpr unsigned cellValues = 1 << 12;
constexpr std::uint64_t mostBucketsOfPixel = 255;
// Of 256. The lowest level stands for anything up to a fifth.
constexpr unsigned shadeOfLowestLevel = 28;

QRgb colorOfCell(unsigned cell, const Theme& theme)
{
    const unsigned computation = CoarsePicture::levelIn(cell, CoarsePicture::Computation);
    const unsigned copies = CoarsePicture::levelIn(cell, CoarsePicture::Copies);
    const unsigned communication = CoarsePicture::levelIn(cell, CoarsePicture::Communication);
    // What runs beside computation does not count, so that only exposed communication stands out.
    const unsigned exposed = std::min(std::max(copies, communication), CoarsePicture::fullLevel - computation);
    const Swatch swatch = computation >= exposed   ? Swatch::Computation
                          : copies > communication ? Swatch::Memory
                          : 2 * CoarsePicture::levelIn(cell, CoarsePicture::Waiting) > communication
                              ? Swatch::Waiting
                              : Swatch::Communication;
    const unsigned busy = computation + exposed;
    return busy == 0 ? 0
                     : mixColors(theme.surface.rgb(), theme.rgb(swatch),
                                 busy == 1 ? shadeOfLowestLevel : 256 * busy / CoarsePicture::fullLevel);
}

// The channels of a colour, with room to add up a whole picture's.
constexpr unsigned bitsOfSum = 20;

constexpr std::uint64_t spreadOut(QRgb color)
{
    return std::uint64_t(qRed(color)) << 2 * bitsOfSum | std::uint64_t(qGreen(color)) << bitsOfSum |
           std::uint64_t(qBlue(color));
}

// `share` is 1 over the count, in 16 bits after the point.
constexpr QRgb meanOf(std::uint64_t sum, std::uint64_t share)
{
    const auto channel = [&](unsigned shift) { return int((sum >> shift & ((1U << bitsOfSum) - 1)) * share >> 16); };
    return qRgb(channel(2 * bitsOfSum), channel(bitsOfSum), channel(0));
}

} // namespace

CoarseRaster::CoarseRaster(const Theme& theme) : m_surface(theme.surface.rgb())
{
    for (unsigned cell = 0; cell < cellValues; ++cell) {
        const QRgb color = m_colors[0].emplace_back(colorOfCell(cell, theme));
        m_colors[1].push_back(color != 0 ? theme.dimmed(color) : 0);
    }
}

void CoarseRaster::draw(const CoarsePicture& picture, const CoarsePicture* waits, const Viewport& viewport, Part part,
                        bool isDimmed, QRgb idle, std::span<QRgb> pixels)
{
    static const std::vector<std::uint16_t> noWaits(CoarsePicture::bucketCount);
    const std::uint16_t* const cells = picture.cells.data();
    const std::uint16_t* const waiting = (waits != nullptr && !waits->cells.empty() ? waits->cells : noWaits).data();
    const unsigned mask = part == Part::All         ? cellValues - 1
                          : part == Part::FirstLane ? CoarsePicture::fullLevel
                                                    : cellValues - 1 - CoarsePicture::fullLevel;
    std::vector<QRgb>& colors = m_colors[isDimmed ? 1 : 0];
    colors.front() = idle;

    const double origin = (double(viewport.start - picture.extent.start) + viewport.fraction) / picture.bucketLength();
    const double stride = viewport.span / double(pixels.size()) / picture.bucketLength();
    const auto pixelOf = [&](double bucket) {
        return std::size_t(std::clamp((bucket - origin) / stride, 0.0, double(pixels.size())));
    };
    const std::size_t first = pixelOf(0);
    const std::size_t end = pixelOf(CoarsePicture::bucketCount + (stride > CoarsePicture::bucketCount ? stride : 0));
    std::fill(pixels.begin(), pixels.begin() + std::ptrdiff_t(first), idle);
    std::fill(pixels.begin() + std::ptrdiff_t(end), pixels.end(), idle);

    // Buckets in fixed point, with 32 bits after it.
    constexpr double one = 4294967296.0;
    constexpr std::uint64_t lastBucket = CoarsePicture::bucketCount - 1;
    auto at = std::uint64_t(std::clamp(origin + stride * double(first), 0.0, double(lastBucket + 1)) * one);
    const auto step = std::uint64_t(std::min<double>(stride, lastBucket) * one);
    const auto colorOf = [&, byCell = colors.data()](std::uint64_t bucket) {
        const unsigned cell = cells[bucket] & mask;
        return byCell[(cell | (waiting[bucket] & mask)) * unsigned(cell != 0)];
    };
    if (stride < 0.25) {
        for (std::size_t from = first, bucket = std::size_t(std::min(at >> 32, lastBucket)); from < end; ++bucket) {
            const std::size_t to = bucket >= lastBucket ? end : std::clamp(pixelOf(double(bucket + 1)), from, end);
            std::fill_n(pixels.begin() + std::ptrdiff_t(from), to - from, colorOf(bucket));
            from = to;
        }
        return;
    }
    const auto nextBucket = [&] { return std::min(std::exchange(at, at + step) >> 32, lastBucket); };
    const std::span<QRgb> covered = pixels.subspan(first, end - first);
    if (stride <= 1) {
        std::array<QRgb, CoarsePicture::bucketCount> ofBucket; // NOLINT(*-member-init): only what is set is read
        const std::uint64_t lastShown = std::min((at + step * covered.size()) >> 32, lastBucket);
        for (std::uint64_t bucket = std::min(at >> 32, lastBucket); bucket <= lastShown; ++bucket)
            ofBucket[bucket] = colorOf(bucket);
        for (QRgb& pixel : covered)
            pixel = ofBucket[nextBucket()];
        return;
    }
    // A pixel is the mean of its buckets, of which there are `fewest` or one more.
    const auto fewest = std::clamp<std::uint64_t>(std::uint64_t(stride), 1, mostBucketsOfPixel);
    const std::array shares{(0xFFFFU + fewest) / fewest, (0x10000U + fewest) / (fewest + 1)};
    for (QRgb& pixel : covered) {
        const std::uint64_t from = nextBucket();
        const auto more = std::uint64_t((at >> 32) > from + fewest);
        std::uint64_t sum = 0;
        QRgb any = 0;
        for (std::uint64_t bucket = from; bucket < from + fewest + more; ++bucket) {
            const QRgb color = colorOf(std::min(bucket, lastBucket));
            sum += spreadOut(color != 0 ? color : m_surface);
            any |= color;
        }
        pixel = any != 0 ? meanOf(sum, shares[more]) : 0;
    }
}

bool isTooCoarse(const CoarsePicture& picture, double nanosPerUnit)
{
    return picture.bucketLength() > 3 * nanosPerUnit;
}

} // namespace traceloom
