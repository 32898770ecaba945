#include "plan/reader/plan.hpp"

#include "match/runtime/pattern_set.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/pack.hpp>

#include <sys/mman.h>

#include <cerrno>

namespace gatehouse::plan {
namespace {

/// Stored at the end of the plan, where it shares a page with the index.
struct PlanTrailer {
    std::uint64_t format = 0;
    PlanSection index;
};

/// "ghplan" and the format version. A plan's file name also identifies the build: see cache.cpp.
constexpr std::uint64_t k_plan_format = 0x0001'6e61'6c70'6867;

char* map_pages(std::size_t size, int protection, int flags, int fd) {
    void* pages = mmap(nullptr, size, protection, MAP_PRIVATE | flags, fd, 0);
    if (pages == MAP_FAILED && errno == ENOMEM) {
        throw std::bad_alloc();
    }
    if (pages == MAP_FAILED) {
        throw CorruptPlanError{};
    }
    return static_cast<char*>(pages);
}

} // namespace

Plan Plan::copy_bytes(std::string_view bytes) {
    char* pages = map_pages(bytes.size(), PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1);
    return Plan({pages, bytes.copy(pages, bytes.size())});
}

Plan Plan::map_file(const kit::FileDescriptor& file, std::size_t size) {
    return Plan({map_pages(size, PROT_READ, 0, file.get()), size});
}

Plan::Plan(std::string_view bytes) : m_bytes(bytes) {
    const std::size_t trailer_size = kit::pack(PlanTrailer{}).size();
    if (bytes.size() < trailer_size) {
        throw CorruptPlanError{};
    }
    const auto trailer = kit::unpack<PlanTrailer>(bytes.substr(bytes.size() - trailer_size));
    if (trailer.format != k_plan_format) {
        throw CorruptPlanError{};
    }
    try {
        m_index = kit::unpack<PlanIndex>((*this)[trailer.index]);
    } catch (const std::out_of_range&) {
        throw CorruptPlanError{};
    }
}

std::string_view Plan::operator[](const PlanSection& section) const {
    if (std::size_t{section.offset} + section.size > m_bytes.size()) {
        throw CorruptPlanError{};
    }
    const std::string_view bytes = m_bytes.substr(section.offset, section.size);
    if (!bytes.empty() &&
        state::compute_checksum(bytes.substr(0, section.verified_size)) != section.checksum) {
        throw CorruptPlanError{};
    }
    return bytes;
}

PlanSection PlanEncoder::add_section(std::string_view bytes, std::size_t verified_size) {
    if (bytes.empty()) {
        return {};
    }
    constexpr std::size_t k_alignment = match::PatternSet::k_alignment;
    const std::size_t offset = (m_bytes.size() + k_alignment - 1) / k_alignment * k_alignment;
    m_bytes.resize(offset);
    m_bytes += bytes;
    return {.offset = static_cast<std::uint32_t>(offset),
            .size = static_cast<std::uint32_t>(bytes.size()),
            .verified_size = static_cast<std::uint32_t>(std::min(bytes.size(), verified_size)),
            .checksum = state::compute_checksum(bytes.substr(0, verified_size))};
}

std::string PlanEncoder::finish_plan(const PlanIndex& index) && {
    const PlanTrailer trailer{.format = k_plan_format, .index = add_section(kit::pack(index))};
    return std::move(m_bytes) + kit::pack(trailer);
}

} // namespace gatehouse::plan
