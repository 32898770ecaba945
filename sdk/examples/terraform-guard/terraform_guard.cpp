// Holds `terraform apply` and `terraform destroy`, and OpenTofu's, saying which workspace they
// would change and what its state holds. It reads local files, and never runs terraform.
//
//     "terraform-guard": { "passIn": ["sandbox"] }    // Workspaces that need no hold.
#include <gatehouse/plugin.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace {

using namespace gatehouse::sdk;
namespace fs = std::filesystem;

/// Nothing if it is not known until run time.
using Text = std::optional<std::string>;

Text text_of(const Word& word) {
    return word.known ? Text(word.text) : std::nullopt;
}

std::string read(const fs::path& path) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    std::string text(error ? 0 : size, '\0');
    if (!text.empty()) {
        std::ifstream(path).read(text.data(), std::ssize(text));
    }
    return text;
}

/// One terraform command line.
class Run {
public:
    explicit Run(const Command& command) : m_command(&command) {}

    std::string_view verb() const {
        const auto words = m_command->arguments();
        const auto found = std::ranges::find_if(
            words, [](const Word& word) { return !word.text.starts_with('-'); });
        return found == words.end() ? "" : found->text;
    }

    bool has(std::string_view flag) const { return option(flag) == "" || option(flag) == "true"; }

    bool changes_infrastructure() const {
        return (verb() == "apply" || verb() == "destroy") && !has("-help") && !has("-h");
    }

    /// The value in `-name=value`, empty for a bare `-name`, and `absent` without the option.
    Text option(std::string_view name, Text absent = {}) const {
        for (const Word& word : m_command->arguments()) {
            const std::string_view text = word.text.substr(word.text.starts_with("--") ? 1 : 0);
            const std::size_t equals = std::min(text.find('='), text.size());
            if (text.substr(0, equals) == name) {
                return word.known ? Text(text.substr(std::min(equals + 1, text.size())))
                                  : std::nullopt;
            }
        }
        return absent;
    }

    /// Empty if it is not set.
    Text variable(const char* name) const {
        if (const auto set = m_command->variable(name)) {
            return text_of(*set);
        }
        const char* inherited = std::getenv(name);
        return inherited == nullptr ? "" : inherited;
    }

    std::optional<fs::path> find_directory() const {
        const Text moved = option("-chdir", ".");
        if (!moved || m_command->directory.empty()) {
            return std::nullopt;
        }
        return (fs::path(m_command->directory) / *moved).lexically_normal();
    }

    std::optional<fs::path> find_data_directory() const {
        const Text name = variable("TF_DATA_DIR");
        if (!name || !find_directory()) {
            return std::nullopt;
        }
        return *find_directory() / (name->empty() ? ".terraform" : *name);
    }

    Text workspace() const {
        if (Text chosen = variable("TF_WORKSPACE"); chosen != "") {
            return chosen;
        }
        if (!find_data_directory()) {
            return std::nullopt;
        }
        std::string name = read(*find_data_directory() / "environment");
        name.erase(name.find_last_not_of(" \r\n") + 1);
        return name.empty() ? "default" : name;
    }

private:
    const Command* m_command;
};

/// The address of each managed resource, or else why the state cannot be counted.
struct State {
    std::vector<std::string> resources{};
    std::string unknown{};
};

std::vector<std::string> resources_in(Value state) {
    std::vector<std::string> addresses;
    for (const Value resource : state["resources"].items()) {
        if (resource["mode"].text() != "managed") {
            continue;
        }
        std::string address(resource["module"].text());
        address.append(address.empty() ? "" : ".").append(resource["type"].text());
        address.append(".").append(resource["name"].text());
        for (const Value instance : resource["instances"].items()) {
            const std::string key(instance["index_key"].text());
            addresses.push_back(key.empty() ? address : (address + '[').append(key).append("]"));
        }
    }
    return addresses;
}

State state_of(const Call& call, const Run& run, const Text& workspace) {
    const auto data = run.find_data_directory();
    if (!workspace || !data) {
        return {.unknown = "its state is not known until it runs"};
    }
    const Value backend =
        call.parse_json(read(*data / "terraform.tfstate")).value_or(Value())["backend"];
    if (const std::string type(backend["type"].text()); !type.empty() && type != "local") {
        return {.unknown = "its state is in the " + type + " backend, and was not counted"};
    }
    const auto setting = [&](std::string_view key, std::string_view usual) {
        return fs::path(backend["config"][key].is_string() ? backend["config"][key].text() : usual);
    };
    const fs::path usual =
        workspace == "default"
            ? setting("path", "terraform.tfstate")
            : setting("workspace_dir", "terraform.tfstate.d") / *workspace / "terraform.tfstate";
    const Text file = run.option("-state", usual.native());
    const auto state = file ? call.parse_json(read(*run.find_directory() / *file)) : std::nullopt;
    if (!state || !(*state)["resources"].is_list()) {
        return {.unknown = "no local state could be read"};
    }
    return {.resources = resources_in(*state)};
}

Finding hold(const Call& call, std::uint32_t position, const Text& workspace) {
    const Command& command = call.script().commands[position];
    const Run run(command);
    const bool destroys = run.verb() == "destroy" || run.has("-destroy");
    const State state = state_of(call, run, workspace);
    const std::string where =
        workspace ? "workspace " + *workspace : "a workspace that is chosen at run time";
    const std::size_t count = state.resources.size();
    const std::string holding = state.unknown.empty()
                                    ? ", whose state holds " + std::to_string(count) +
                                          (count == 1 ? " resource" : " resources")
                                    : " (" + state.unknown + ")";
    const std::string program(command.program());
    return {.verdict = Verdict::hold,
            .command = position,
            .rule = destroys ? "destroy" : "apply",
            .title = program + (destroys ? " destroy" : " apply"),
            .reason = "This changes real infrastructure.",
            .impact = (destroys ? "destroy infrastructure in " : "change infrastructure in ") +
                      where + holding,
            .impact_items = state.resources,
            .lesson = "A resource that is deleted or replaced takes its data with it.",
            .alternative = "Run `" + program + (destroys ? " plan -destroy" : " plan") +
                           "` and show the user.",
            .irreversible = destroys,
            .stakes = {{.kind = Stake::Kind::unsavable, .name = "the infrastructure"}}};
}

struct TerraformGuard {
    static constexpr const char* summary = "Holds terraform apply and destroy";

    static void declare(Declare& plan) {
        plan.add_check({.on = {Event::before_shell}, .guards = true})
            .watch(Stream::commands,
                   R"(^(terraform|tofu)( -.*)? (apply|destroy|workspace (select|new))( |$))");
    }

    static void check(Call& call) {
        const std::vector<std::string_view> passing = call.options()["passIn"].strings();
        bool switched = false;
        for (const Match& match : call.matches()) {
            const Run run(call.script().commands[match.subject]);
            if (run.verb() == "workspace") {
                switched = true;
            } else if (run.changes_infrastructure()) {
                const Text workspace = switched ? std::nullopt : run.workspace();
                if (!workspace || std::ranges::count(passing, *workspace) == 0) {
                    call.report(hold(call, match.subject, workspace));
                }
            }
        }
    }
};

} // namespace

GATEHOUSE_PLUGIN(TerraformGuard);
