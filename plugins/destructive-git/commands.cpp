#include "commands.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

std::optional<Subcommand> find_subcommand(std::string_view name) {
    const std::vector<Subcommand> subcommands = list_subcommands();
    const auto found = std::ranges::find(subcommands, name, &Subcommand::name);
    return found == subcommands.end() ? std::nullopt : std::optional(*found);
}

} // namespace

std::vector<Subcommand> list_subcommands() {
    std::vector<Subcommand> subcommands;
    for (const SubcommandSpan group :
         {get_branch_subcommands(), get_checkout_subcommands(), get_maintenance_subcommands(),
          get_remote_subcommands(), get_fetch_subcommands(), get_removal_subcommands(),
          get_reset_subcommands()}) {
        subcommands.append_range(group);
    }
    return subcommands;
}

std::optional<Subcommand> take_subcommand(std::vector<sdk::Word>& words) {
    const auto second_word =
        std::ranges::find_if_not(words | std::views::drop(1), [](const auto& word) {
            return kit::is_one_of(word.text, {"-q", "--quiet", "--cached"});
        });
    auto found = second_word == words.end()
                     ? std::nullopt
                     : find_subcommand(kit::concat(words.front().text, ' ', second_word->text));
    if (found) {
        words.erase(second_word);
    } else {
        found = find_subcommand(words.front().text);
    }
    if (found) {
        words.erase(words.begin());
    }
    return found;
}

} // namespace gatehouse::git
