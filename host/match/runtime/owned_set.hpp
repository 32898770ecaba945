#pragma once

#include "match/runtime/pattern_set.hpp"

#include <array>
#include <cstring>

namespace gatehouse::match {

/// A PatternSet that owns an aligned copy of the compiled bytes, for use outside a plan.
class OwnedPatternSet {
public:
    explicit OwnedPatternSet(std::string_view bytes)
        : m_blocks((bytes.size() / sizeof(AlignedBlock)) + 1),
          m_set({static_cast<char*>(std::memcpy(m_blocks.data(), bytes.begin(), bytes.size())),
                 bytes.size()}) {}

    PatternSet* operator->() { return &m_set; }

private:
    struct alignas(PatternSet::k_alignment) AlignedBlock {
        std::array<char, PatternSet::k_alignment> bytes;
    };

    std::vector<AlignedBlock> m_blocks;
    PatternSet m_set;
};

} // namespace gatehouse::match
