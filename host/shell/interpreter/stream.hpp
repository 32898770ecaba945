// The text written to a pipe, file or substitution.
#pragma once

#include "shell/syntax/placeholders.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {

class TextStream {
public:
    TextStream(std::size_t conditional_depth, WorkBudget& budget)
        : m_conditional_depth(conditional_depth), m_budget(&budget) {
        budget.consume(sizeof(TextStream));
    }

    /// Returns the conditional depth at construction. Operations at a greater depth may not
    /// execute.
    std::size_t get_conditional_depth() const { return m_conditional_depth; }
    sdk::Index get_writer() const { return m_writer; }

    Word get_last_chunk() const { return m_chunks.empty() ? Word{} : m_chunks.back(); }

    void append_text(const Word& text, sdk::Index writer) {
        m_budget->consume(sizeof(Word));
        m_chunks.push_back(text);
        m_writer = writer;
        m_public_text.reset();
    }

    /// Replaces the contents with `text`.
    void set_text(const Word& text) {
        m_chunks.clear();
        append_text(text, m_writer);
    }

    /// Returns the concatenated chunks. A single chunk is neither copied nor rescanned.
    Word get_text(kit::Arena& arena, const PlaceholderTable& placeholders) {
        if (m_chunks.size() > 1) {
            for (const Word& chunk : m_chunks) {
                m_budget->consume(chunk.text.size());
            }
            set_text(placeholders.make_word(
                arena.copy_string(kit::join(m_chunks | std::views::transform(&Word::text), ""))));
        }
        return m_chunks.empty() ? Word{} : m_chunks.front();
    }

    /// Returns the text as checks receive it, or nullopt if it is only a command's unknown output.
    std::optional<Word> get_public_text(kit::Arena& arena, PlaceholderTable& placeholders) {
        const Word contents = get_text(arena, placeholders);
        if (const Placeholder* placeholder = placeholders.find_exact(contents.text);
            placeholder != nullptr && placeholder->is_output) {
            return std::nullopt;
        }
        if (!m_public_text) {
            m_public_text = contents.known ? Word{.text = contents.text}
                                           : placeholders.to_public_word(contents);
        }
        return m_public_text;
    }

private:
    std::vector<Word> m_chunks;
    std::optional<Word> m_public_text;
    sdk::Index m_writer;
    std::size_t m_conditional_depth;
    WorkBudget* m_budget;
};

} // namespace gatehouse::shell
