// Checks `wrangler` commands that change a live deployment on an account in `cloudflareAccounts`.
#include "databases/target.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/toml.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_wrangler_grammar{
    .options = "c|config= e|env= cwd= env-file= name= outdir= outfile= assets= tsconfig= "
               "compatibility-date= tag= m|message= var= define= route= domain= project-name= "
               "branch= dry-run h|help",
    .allows_negations = true};

/// Returns the subcommand at the start of `words` if it changes a live deployment, else empty.
std::span<const sdk::Word> find_deploy_subcommand(std::span<const sdk::Word> words) {
    for (const Text subcommand :
         {"deploy", "publish", "rollback", "delete", "versions deploy", "triggers deploy",
          "pages deploy", "pages publish", "pages deployment create"}) {
        const auto expected = kit::split(subcommand, ' ');
        if (std::ranges::starts_with(words, expected, {}, &sdk::Word::text)) {
            return words.first(expected.size());
        }
    }
    return {};
}

/// Parses the `text` of the wrangler config `file`. Returns nullopt if it is invalid.
std::optional<sdk::Value> parse_wrangler_config(const sdk::Call& call, Text file, Text text) {
    if (!file.ends_with(".toml")) {
        return call.parse_json(kit::trim(text).empty() ? "{}" : text);
    }
    const auto json = kit::convert_toml_to_json(text, call.places().prefix);
    return json ? call.parse_json(*json) : std::nullopt;
}

/// Resolves the account ID with the same precedence as wrangler.
class AccountResolver {
public:
    AccountResolver(const ToolInvocation& invocation, const kit::ParsedArguments& arguments)
        : m_invocation(&invocation), m_arguments(&arguments),
          m_environment(find_option(arguments, "env")
                            .or_else([&] { return invocation.find_variable("CLOUDFLARE_ENV"); })
                            .value_or(SourcedValue())
                            .text) {}

    std::optional<SourcedValue> find_pages_account() const {
        return find_environment_account(m_invocation->directory).or_else([&] {
            return find_cached_account("pages.json");
        });
    }

    std::optional<SourcedValue> find_workers_account(Text script) const {
        const std::string file = find_config_file(script);
        if (m_invocation->directory.empty() || is_unresolved(m_environment)) {
            return SourcedValue{"$", "settings that are not known until it runs"};
        }
        return find_config_account(file)
            .or_else([&] { return find_environment_account(m_invocation->directory); })
            .or_else([&] {
                return file.empty() ? std::nullopt
                                    : find_environment_account(kit::get_parent_path(file));
            });
    }

    std::optional<SourcedValue> find_cached_account(Text name) const {
        for (const Text cache : {"node_modules/.cache/wrangler/", ".wrangler/cache/"}) {
            const std::string file =
                find_nearest_file(m_invocation->get_absolute_path("."), kit::concat(cache, name));
            const sdk::Value json = file.empty() ? sdk::Value() : m_invocation->read_json(file);
            for (const sdk::Value id : {json["account_id"], json["account"]["id"]}) {
                if (!id.text().empty()) {
                    return SourcedValue{std::string(id.text()),
                                        std::string(m_invocation->get_display_path(file))};
                }
            }
        }
        return std::nullopt;
    }

private:
    static std::string find_nearest_file(Text directory, Text name) {
        const auto found =
            directory.empty() ? std::nullopt : kit::find_ancestor_containing(directory, name);
        return found ? kit::make_absolute_path(*found, name) : "";
    }

    std::string find_config_file(Text script) const {
        if (const auto config_option = m_arguments->find_value("config")) {
            return m_invocation->get_absolute_path(config_option->text);
        }
        const std::string directory =
            script.empty()
                ? m_invocation->get_absolute_path(".")
                : std::string(kit::get_parent_path(m_invocation->get_absolute_path(script)));
        if (const std::string redirect_file =
                find_nearest_file(directory, ".wrangler/deploy/config.json");
            !redirect_file.empty()) {
            return kit::make_absolute_path(
                kit::get_parent_path(redirect_file),
                m_invocation->read_json(redirect_file)["configPath"].text());
        }
        for (const Text name : {"wrangler.json", "wrangler.jsonc", "wrangler.toml"}) {
            if (std::string file = find_nearest_file(directory, name); !file.empty()) {
                return file;
            }
        }
        return "";
    }

    std::optional<SourcedValue> find_config_account(const std::string& file) const {
        if (file.empty()) {
            return std::nullopt;
        }
        const FileContent content = m_invocation->read_file(file);
        if (content.state == FileContent::ReadState::unknown) {
            return SourcedValue{"$", kit::concat(m_invocation->get_display_path(file),
                                                 ", which cannot be read beforehand")};
        }
        const auto config = parse_wrangler_config(*m_invocation->call, file, content.text);
        if (!config) {
            return SourcedValue{
                "$", kit::concat(m_invocation->get_display_path(file), ", which cannot be parsed")};
        }
        const std::string environment_key = kit::concat("env.", m_environment, ".account_id");
        const Text environment_account = (*config)["env"][m_environment]["account_id"].text();
        const Text top_level_account = (*config)["account_id"].text();
        if (environment_account.empty() && top_level_account.empty()) {
            return std::nullopt;
        }
        return SourcedValue{
            std::string(environment_account.empty() ? top_level_account : environment_account),
            kit::concat(environment_account.empty() ? "account_id" : environment_key, " in ",
                        m_invocation->get_display_path(file))};
    }

    std::optional<SourcedValue> find_environment_account(Text directory) const {
        std::vector<std::string> files;
        for (const sdk::Word& file : m_arguments->get_values("env-file")) {
            files.emplace(files.begin(), file.text);
        }
        if (files.empty()) {
            const std::string base = kit::concat(directory, "/.env");
            files = {kit::concat(base, '.', m_environment, ".local"),
                     kit::concat(base, '.', m_environment), base + ".local", base};
        }
        return m_invocation->find_variable("CLOUDFLARE_ACCOUNT_ID", files).or_else([&] {
            return m_invocation->find_variable("CF_ACCOUNT_ID", files);
        });
    }

    const ToolInvocation* m_invocation;
    const kit::ParsedArguments* m_arguments;
    std::string m_environment;
};

bool is_dry_run(const ToolInvocation& invocation, const kit::ParsedArguments& arguments) {
    return arguments.has_option("dry-run") &&
           arguments.find_value("dry-run").value_or(sdk::Word{.text = "true"}).is("true") &&
           !has_word_sequence(invocation.words, {"--dry-run", "false"});
}

sdk::Finding make_account_hold(std::string title, const NamedEntry* account,
                               const SourcedValue& found) {
    const std::string account_description =
        account == nullptr ? "a Cloudflare account that cannot be told beforehand"
                           : kit::concat("the Cloudflare account ", account->description,
                                         account->description.empty() ? "" : ", ", account->name);
    return {.verdict = sdk::Verdict::hold,
            .rule = "cloudflareAccounts",
            .title = std::move(title),
            .reason = account == nullptr ? "The account may be one of cloudflareAccounts."
                                         : "The account is in cloudflareAccounts.",
            .impact = "change what is live on " + account_description,
            .impact_items = {"Account from " + found.source},
            .lesson = "What wrangler deploys serves real traffic within seconds, with no review.",
            .alternative = "Check the build with `wrangler deploy --dry-run`, or upload it without "
                           "serving it with `wrangler versions upload`.",
            .rule_file = account == nullptr ? "" : std::string(account->file),
            .irreversible = true,
            .stakes = {{.kind = sdk::Stake::Kind::unsavable, .name = "what is live on Cloudflare"}},
            .affected_targets = account == nullptr ? std::vector<std::string>()
                                                   : std::vector{std::string(account->name)}};
}

} // namespace

OptionalFinding check_wrangler(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_wrangler_grammar);
    const auto subcommand = find_deploy_subcommand(arguments.operands);
    const bool is_pages = !subcommand.empty() && subcommand[0].is("pages");
    if (subcommand.empty() || arguments.has_option("help") ||
        (!is_pages && is_dry_run(invocation, arguments))) {
        return std::nullopt;
    }
    ToolInvocation relocated = invocation;
    if (const auto directory = arguments.find_value("cwd")) {
        relocated.directory = directory->known ? invocation.get_absolute_path(directory->text) : "";
    }
    const AccountResolver resolver(relocated, arguments);
    const bool has_script = subcommand[0].is("deploy") && arguments.operands.size() > 1;
    const Text logged_in = invocation.settings->logged_in_account;
    const SourcedValue account =
        (is_pages ? resolver.find_pages_account()
                  : resolver.find_workers_account(has_script ? arguments.operands[1].text : ""))
            .or_else([&] { return resolver.find_cached_account("wrangler-account.json"); })
            .value_or(
                logged_in.empty()
                    ? SourcedValue{"$",
                                   "wrangler's login, and loggedInCloudflareAccount is not set"}
                    : SourcedValue{std::string(logged_in), "loggedInCloudflareAccount"});
    const NamedEntry* account_entry = find_account(*invocation.settings, account.text);
    if (account_entry == nullptr && !is_unresolved(account.text)) {
        return std::nullopt;
    }
    std::string title = "wrangler";
    for (const sdk::Word& word : subcommand) {
        title.append(" ").append(word.text);
    }
    return make_account_hold(std::move(title), account_entry, account);
}

} // namespace gatehouse::shellgate::team
