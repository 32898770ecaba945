// Random repositories for the property tests. The environment variables ROUNDS and SEED set the
// iteration count and the first seed.
#pragma once

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <random>

namespace gatehouse::test {

using ChoiceList = std::initializer_list<std::string_view>;

/// Placeholders: FILE is a tracked file, LOOSE an untracked file, DIRECTORY a directory and N a
/// number.
inline const ChoiceList& get_change_templates() {
    static const ChoiceList choices{
        "echo edit-N >> FILE",
        "echo staged-N >> FILE; git add FILE",
        "echo staged-N >> FILE; git add FILE; echo later-N >> FILE",
        "echo edit-N >> FILE; chmod 755 FILE",
        "echo edit-N >> FILE; chmod 600 FILE",
        "rm -f FILE; ln -s nowhere-N FILE",
        "rm -f FILE",
        "git rm -qf --ignore-unmatch FILE",
        "echo loose-N > LOOSE",
        "head -c N0 /dev/zero > LOOSE; chmod 640 LOOSE",
        ": > LOOSE",
        "rm -f LOOSE; ln -s nowhere-N LOOSE",
        "echo new-N > LOOSE; git add LOOSE",
        "echo new-N > LOOSE; git add LOOSE; echo later-N >> LOOSE",
        "echo new-N > LOOSE; git add -N LOOSE",
    };
    return choices;
}

class UndoCaseGenerator {
public:
    explicit UndoCaseGenerator(unsigned seed) : m_engine(seed) {}

    std::size_t generate_integer(std::size_t bound) { return m_engine() % bound; }
    std::string choose_item(ChoiceList choices) {
        return std::string(choices.begin()[generate_integer(choices.size())]);
    }

    std::string expand_template(std::string text) {
        const auto replace_placeholder = [&](std::string_view placeholder,
                                             const std::string& value) {
            for (std::size_t offset = 0;
                 (offset = text.find(placeholder, offset)) != std::string::npos;
                 offset += value.size()) {
                text.replace(offset, placeholder.size(), value);
            }
        };
        const std::string number = kit::concat(generate_integer(1000));
        replace_placeholder("-N ", text.contains("add -N") ? "-N " : kit::concat('-', number, ' '));
        replace_placeholder("N0", number + '0');
        replace_placeholder("FILE", choose_item({"top.txt", "src/a.c", "'src/b c.c'",
                                                 "src/deep/é.c", "docs/x.md"}));
        replace_placeholder("LOOSE", choose_item({"notes", "src/new.c", "'src/deep/t\tb'",
                                                  "docs/'[a]*'", "'docs/l\nf'"}));
        replace_placeholder("DIRECTORY", choose_item({"src", "src/deep", "docs"}));
        return text;
    }

private:
    std::mt19937 m_engine;
};

inline std::string generate_repository_script(UndoCaseGenerator& generator) {
    std::string script = R"sh(
        umask 022; echo spare > ../spare
        git config user.name Dev; git config user.email dev@example.invalid
        mkdir -p src/deep docs
        for f in top.txt src/a.c 'src/b c.c' src/deep/é.c docs/x.md; do echo "$f" > "$f"; done
        git add .; git commit -qm Start
        change() { mkdir -p src/deep docs; eval "$1" 2> /dev/null || true; }
    )sh";
    const auto append_changes = [&](std::size_t count) {
        for (; count > 0; --count) {
            script += kit::concat("change ",
                                  kit::quote_shell_word(generator.expand_template(
                                      generator.choose_item(get_change_templates()))),
                                  '\n');
        }
    };
    for (const std::string_view step :
         {"git switch -qc side; COMMIT; git switch -q main", "COMMIT", "COMMIT",
          "echo 1 > shelved; git stash -qu", "echo 2 > shelved; git stash -qu"}) {
        append_changes(1 + generator.generate_integer(2));
        std::string line = kit::concat("git add -A; ", step, '\n');
        if (const std::size_t offset = line.find("COMMIT"); offset != std::string::npos) {
            line.replace(offset, 6, kit::concat("git commit -q --allow-empty -m ", script.size()));
        }
        script += line;
    }
    append_changes(3 + generator.generate_integer(8));
    return script;
}

inline unsigned get_environment_number(const char* name, unsigned default_value) {
    const std::string text(kit::get_environment_variable(name));
    return text.empty() ? default_value : static_cast<unsigned>(std::stoul(text));
}

} // namespace gatehouse::test
