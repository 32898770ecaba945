// Checks drops and bulk deletions run through `mongosh`, `mongo`, `mongorestore` or `mongoimport`.
#include "databases/mongo_script.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_mongo_shell_grammar{
    .options = "host= port= u|username= p|password= eval= f|file= authenticationDatabase= "
               "authenticationMechanism= apiVersion= tlsCAFile= tlsCertificateKeyFile= "
               "tlsCertificateKeyFilePassword= tlsCRLFile= tlsCertificateSelector= sslCAFile= "
               "sslPEMKeyFile= sslPEMKeyPassword= gssapiServiceName= awsIamSessionToken= "
               "nodb shell h|help version"};

constexpr kit::OptionGrammar k_mongorestore_grammar{
    .options = "h|host= port= u|username= p|password= uri= config= d|db= c|collection= dir= "
               "archive? authenticationDatabase= nsInclude= nsExclude= nsFrom= nsTo= file= type= "
               "drop dryRun "
               "version"};

/// `host` is `host:port,host`, optionally after `replica-set/`.
DatabaseTarget make_mongo_host_target(const SourcedValue& host) {
    if (is_url(host.text)) {
        return make_url_target(host);
    }
    const std::size_t start = host.text.starts_with('/') ? 0 : host.text.find('/') + 1;
    return make_host_target({host.text.substr(start), host.source});
}

/// `address` is a URL, `host:port/database`, a qualified host, or the name of a local database.
DatabaseTarget make_mongo_address_target(const SourcedValue& address) {
    Text rest = address.text;
    if (is_url(rest) || rest.starts_with('$') || rest.starts_with('`')) {
        return make_url_target(address);
    }
    if (rest.find_first_of("/:.") == Text::npos) {
        return {.address = {.database = address.text}};
    }
    const Text host = kit::take_field(rest, '/');
    return make_host_target({std::string(host), address.source}, rest);
}

/// Simulates a MongoDB shell on its input, and collects the drops on non-local servers.
class MongoShellSession {
public:
    MongoShellSession(const ToolInvocation& invocation, DatabaseTarget target)
        : m_invocation(&invocation) {
        set_target(std::move(target));
    }

    void include_file(Text file) {
        if (--m_remaining_includes >= 0) { // Includes may be cyclic.
            process_script(m_invocation->read_script(file).text);
        }
    }

    void process_script_argument(const sdk::Word& word) {
        const auto* writer =
            word.producer ? &m_invocation->script->commands[*word.producer] : nullptr;
        if (writer != nullptr && writer->program() == "cat" && writer->words.size() == 2) {
            include_file(writer->words[1].text);
        } else {
            process_script(word.text);
        }
    }

    void process_script(Text script) {
        for (const MongoStep& step : parse_mongo_steps(script)) {
            if (step.kind == MongoStep::Kind::include) {
                include_file(step.text);
            } else if (step.kind == MongoStep::Kind::connect) {
                set_target(make_mongo_address_target({std::string(step.text), "the script"}));
            } else {
                m_finding = merge_database_holds(
                    std::move(m_finding),
                    make_hold_if_remote(
                        *m_invocation,
                        {.title = kit::concat(m_invocation->get_program(), ' ', step.text),
                         .verb_phrase = step.text == "updateMany" ? "overwrite documents in"
                                                                  : "drop or empty parts of"},
                        m_target));
            }
        }
    }

    OptionalFinding take_finding() && { return std::move(m_finding); }

private:
    /// An earlier connection stays usable, so a local `target` does not replace a remote one.
    void set_target(DatabaseTarget target) {
        target.ignores_environment = true;
        if (m_target.address.hosts.empty() || find_remote_host(*m_invocation, target)) {
            m_target = std::move(target);
        }
    }

    const ToolInvocation* m_invocation;
    DatabaseTarget m_target;
    OptionalFinding m_finding;
    int m_remaining_includes = 100;
};

/// Returns the `uri` in the YAML file of `--config`.
std::optional<SourcedValue> read_mongo_config_url(const ToolInvocation& invocation,
                                                  const kit::ParsedArguments& arguments) {
    const auto file = find_option(arguments, "config");
    const std::string text = file ? invocation.read_file(file->text).text : "";
    for (Text line : kit::split_lines(text)) {
        if (kit::trim(kit::take_field(line, ':')) == "uri") {
            return SourcedValue{std::string(unquote_value(line)), "--config"};
        }
    }
    return std::nullopt;
}

} // namespace

OptionalFinding check_mongo_shell(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_mongo_shell_grammar);
    if (arguments.has_option("help") || arguments.has_option("version")) {
        return std::nullopt;
    }
    std::span<const sdk::Word> files = arguments.operands;
    DatabaseTarget target;
    if (!files.empty() && !arguments.has_option("nodb") && !files[0].text.ends_with(".js") &&
        !files[0].text.ends_with(".mongodb")) {
        target = make_mongo_address_target({std::string(files[0].text), "the command line"});
        files = files.subspan(1);
    }
    if (const auto host = find_option(arguments, "host")) {
        std::string database = std::move(target.address.database);
        target = make_mongo_host_target(*host);
        target.address.database = std::move(database);
    }
    MongoShellSession session(invocation, std::move(target));
    for (const sdk::Word& script : arguments.get_values("eval")) {
        session.process_script_argument(script);
    }
    std::vector<sdk::Word> script_files = arguments.get_values("file");
    script_files.append_range(files);
    for (const sdk::Word& file : script_files) {
        session.include_file(file.text);
    }
    if (arguments.has_option("shell") || (script_files.empty() && !arguments.has_option("eval"))) {
        session.process_script(invocation.read_input().text);
    }
    return std::move(session).take_finding();
}

OptionalFinding check_mongorestore(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_mongorestore_grammar);
    if (!arguments.has_option("drop") || arguments.has_option("dryRun") ||
        arguments.has_option("version")) {
        return std::nullopt;
    }
    auto url = find_option(arguments, "uri").or_else([&] {
        return read_mongo_config_url(invocation, arguments);
    });
    for (const sdk::Word& word : arguments.operands) {
        // An unknown operand is usually the dump directory, unless its name indicates a URL.
        const std::string name = kit::to_lowercase(word.text);
        if (is_url(word.text) || (!word.known && (name.contains("uri") || name.contains("url")))) {
            url = SourcedValue{std::string(word.text), "the command line"};
        }
    }
    DatabaseTarget target =
        url ? make_url_target(*url)
            : make_mongo_host_target(find_option(arguments, "host").value_or(SourcedValue()));
    target.address.database =
        get_text_or_default(find_option(arguments, "db"), target.address.database);
    target.ignores_environment = true;
    return make_hold_if_remote(invocation,
                               {.title = kit::concat(invocation.get_program(), " --drop"),
                                .verb_phrase = "drop and replace the loaded collections in"},
                               target);
}

} // namespace gatehouse::shellgate::team
