#include "secrets/detector/command_arguments.hpp"

#include "secrets/detector/characters.hpp"
#include "secrets/detector/heuristics.hpp"

#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/urls.hpp>

namespace gatehouse::secrets {
namespace {

using kit::is_number;
using kit::slice_after;
using kit::slice_before;
using kit::take_field;
using Text = std::string_view;
using CommandWords = std::span<const CommandWord>;

/// An option or subcommand that takes a secret only in certain programs. Lists use spaces.
struct SecretOption {
    /// Program names, or subcommands such as `login`.
    Text programs;
    Text options;
    /// Short options without a value, which may precede it in one word: the `s` of `curl -su`.
    Text flags{};
    /// If set, only the part of the value after one of these characters is secret.
    Text separators{};
    bool is_attached_only = false;
    /// The program has long options with one dash, so `-key` is not `-k ey`.
    bool is_detached_only = false;
    /// Later words belong to another program.
    bool is_wrapper = false;
};

constexpr ByteSet k_option_name_bytes = k_base64url | make_byte_set(".");

constexpr auto k_secret_options = std::to_array<SecretOption>({
    {.programs = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh "
                 "mysqlbinlog mariadb mariadb-dump mariadb-admin",
     .options = "-p",
     .flags = "ABNfnqrstv",
     .is_attached_only = true},
    {.programs = "7z 7za 7zz rar unrar", .options = "-p", .is_attached_only = true},
    {.programs = "sqlcmd bcp osql isql ipmitool mosquitto_pub mosquitto_sub", .options = "-P"},
    {.programs = "zip unzip", .options = "-P", .flags = "rqeoj"},
    {.programs = "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell "
                 "login twine useradd usermod",
     .options = "-p"},
    {.programs = "sshpass", .options = "-p", .flags = "v", .is_wrapper = true},
    {.programs = "redis-cli valkey-cli", .options = "-a AUTH auth"},
    {.programs = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd",
     .options = "-w",
     .flags = "xLZ"},
    {.programs = "add-generic-password add-internet-password", .options = "-w"},
    {.programs = "ssh-keygen", .options = "-N -P", .flags = "q"},
    {.programs = "openssl", .options = "-k -K", .is_detached_only = true},
    {.programs = "openssl", .options = "-passin -passout", .separators = ":"},
    {.programs = "secret", .options = "--body -b --value"},
    {.programs = "put-parameter", .options = "--value"},
    {.programs = "secretsmanager", .options = "--secret-string"},
    {.programs = "nuget", .options = "-k"},
    {.programs = "curl",
     .options = "-u -U --user --proxy-user",
     .flags = "sSfkLviIgGjJlNOqZ46#",
     .separators = ":"},
    {.programs = "curl", .options = "--oauth2-bearer"},
    {.programs = "curl", .options = "-b --cookie", .flags = "sSfkLvi", .separators = "="},
    {.programs = "http https xh", .options = "-a --auth", .separators = ":"},
    {.programs = "skopeo podman buildah",
     .options = "--creds --src-creds --dest-creds",
     .separators = ":"},
    {.programs = "lftp", .options = "-u", .separators = ","},
    {.programs = "smbclient rpcclient", .options = "-U --user", .separators = "%"},
});

bool is_listed(Text list, Text word) {
    while (!list.empty()) {
        if (take_field(list, ' ') == word) {
            return true;
        }
    }
    return false;
}

Text get_program_name(const CommandWord& word) {
    const Text name = word.text.substr(word.text.rfind('/') + 1);
    return name.ends_with(".exe") ? name.substr(0, name.size() - 4) : name;
}

/// Returns the index of the first word that names one of `programs`, or the word count. Any word
/// may, since wrappers such as `sudo` and `docker exec` come first.
std::size_t find_program(CommandWords words, Text programs) {
    const auto is_match = [&](const CommandWord& word) {
        return is_listed(programs, get_program_name(word));
    };
    return static_cast<std::size_t>(std::ranges::find_if(words, is_match) - words.begin());
}

bool has_word(CommandWords words, Text choices) {
    return find_program(words, choices) < words.size();
}

/// Returns what follows one of the rule's options in `word`, which is empty if the value is the
/// next word.
std::optional<Text> match_option(const SecretOption& rule, Text word) {
    for (Text options = rule.options; !options.empty();) {
        const Text option = take_field(options, ' ');
        if (option.size() == 2 && !rule.is_detached_only && word.starts_with('-')) {
            const Text cluster =
                word.substr(std::min(word.find_first_not_of(rule.flags, 1), word.size()));
            if (cluster.starts_with(option[1])) {
                return cluster.substr(1);
            }
        } else if (slice_before(word, "=") == option) {
            return slice_after(word, "=");
        }
    }
    return std::nullopt;
}

/// Returns the part of `value` after one of `separators`, or the key in `KEY:`.
Text select_secret_part(Text value, Text separators) {
    if (separators.empty()) {
        return value;
    }
    const Text user = slice_before(value, separators);
    const Text password = slice_after(value, separators);
    return user.size() < value.size() && password.size() <= 1 &&
                   is_secret_value(user, NameKind::credential)
               ? user
               : password;
}

/// Whether `value` continues with other fields, as a query or connection string does.
bool has_more_fields(Text value) {
    return has_leading_key(slice_after(value, ";&"));
}

/// Returns the password of a `.pgpass` line, `host:port:database:user:password`.
Text find_pgpass_password(Text line) {
    const Text host = take_field(line, ':');
    const Text port = take_field(line, ':');
    const bool is_entry =
        !host.contains(' ') && (port == "*" || (port.size() == 4 && is_number(port))) &&
        !is_number(take_field(line, ':')) && !is_number(take_field(line, ':')) &&
        std::ranges::any_of(host, [](char c) { return c == '*' || c == '.' || c > 'f'; }) &&
        !host.contains('/') && !line.contains(' ');
    return is_entry ? line : Text{};
}

/// Returns the password of a `word` that is one database URL, which may contain spaces.
Text find_url_password(Text word) {
    const Text scheme = take_field(word, ':');
    if (!word.starts_with("//") || !std::ranges::all_of(scheme, kit::is_letter) ||
        scheme.starts_with("http")) {
        return {};
    }
    const Text rest = slice_before(word.substr(2), "\n");
    return slice_after(rest.substr(0, kit::find_password_end(scheme, rest).value_or(0)), ":");
}

class ArgumentScanner {
public:
    explicit ArgumentScanner(CommandWords words) : m_words(words) {}

    std::vector<SecretArgument> scan_arguments(bool is_output_secret) && {
        for (std::size_t index = 0; index < m_words.size(); ++index) {
            scan_assignment(index);
            scan_named_value(index);
            add_secret(index, find_url_password(get_text(index)));
            add_secret(index, find_pgpass_password(get_text(index)));
        }
        for (const SecretOption& rule : k_secret_options) {
            scan_options(rule);
        }
        scan_operands();
        if (is_output_secret) {
            scan_printed_words();
        }
        return std::move(m_found);
    }

private:
    Text get_text(std::size_t index) const {
        return index < m_words.size() ? m_words[index].text : Text{};
    }

    void add_secret(std::size_t index, Text value) {
        if (!value.empty()) {
            m_found.emplace_back(index, value);
        }
    }

    /// `NAME=value`, `--name=value` and `--option=NAME=value`.
    void scan_assignment(std::size_t index) {
        Text value = get_text(index);
        const bool is_option = value.starts_with('-');
        Text name = take_field(value, '=');
        if (is_option && !is_secret_name(name)) {
            name = take_field(value, '=');
        }
        name = name.substr(0, name.find_last_not_of('+') + 1);
        if (!has_only(name, k_option_name_bytes) || !is_secret_name(name) ||
            is_other_meaning(name, value) ||
            (value.starts_with('=') && !m_words[index].is_assignment) ||
            kit::is_one_of(value, {"true", "false", "None", "null"})) {
            return;
        }
        const bool follows_option =
            index > 0 &&
            is_listed("-e --env --build-arg --set --from-literal -var --data-urlencode -F env",
                      get_text(index - 1));
        const bool is_single_value = value.find_first_of(" \t\n") == Text::npos &&
                                     !has_more_fields(value) && !is_placeholder(value);
        if (m_words[index].is_assignment || is_option || follows_option || is_single_value) {
            add_secret(index, value);
        }
    }

    /// `--password value`, and `set name value` as in `aws configure set`.
    void scan_named_value(std::size_t index) {
        const Text name = get_text(index);
        const Text value = get_text(index + 1);
        const bool is_option = name.starts_with('-') && has_only(name, k_option_name_bytes);
        const bool is_setting =
            index > 0 && !name.contains('=') &&
            is_listed("set setenv config --global --arg ENV", get_text(index - 1));
        // An option, an SQL comparison, a BuildKit secret's id, or a pass number of ffmpeg.
        const bool is_other_word = value.starts_with('-') || value == "=" ||
                                   value.starts_with("id=") ||
                                   (value.size() == 1 && kit::is_digit(value[0]));
        if ((is_option || is_setting) && !is_other_word && is_secret_name(name)) {
            add_secret(index + 1, value);
        }
    }

    void scan_options(const SecretOption& rule) {
        for (std::size_t index = find_program(m_words, rule.programs) + 1; index < m_words.size();
             ++index) {
            const Text word = get_text(index);
            if (rule.is_wrapper && !word.starts_with('-') && get_text(index - 1) != "-P") {
                return;
            }
            const auto attached = match_option(rule, word);
            if (!attached || (attached->empty() && rule.is_attached_only)) {
                continue;
            }
            const Text value = attached->empty() ? get_text(++index) : *attached;
            add_secret(index, select_secret_part(value, rule.separators));
            if (rule.is_wrapper) {
                return;
            }
        }
    }

    void scan_operands() {
        if (m_words.empty()) {
            return;
        }
        const std::size_t last = m_words.size() - 1;
        const Text htpasswd_flags = get_text(find_program(m_words, "htpasswd") + 1);
        const bool is_batch = htpasswd_flags.starts_with('-') && htpasswd_flags.contains('b');
        const bool is_vault_login = last >= 2 && get_text(last - 2) == "vault" &&
                                    get_text(last - 1) == "login" &&
                                    !get_text(last).starts_with('-');
        const bool sets_password =
            (has_word(m_words, "rabbitmqctl") && has_word(m_words, "add_user change_password")) ||
            (has_word(m_words, "mysqladmin") && get_text(last - 1) == "password");
        if (is_batch || is_vault_login || sets_password) {
            add_secret(last, get_text(last));
        }
        // Oracle's `user/password@service`.
        for (std::size_t index = find_program(m_words, "sqlplus expdp impdp sqlldr rman") + 1;
             index <= last; ++index) {
            const Text login = get_text(index).substr(0, get_text(index).rfind('@'));
            if (!login.empty() && kit::is_letter(login[0]) && login.contains('/')) {
                add_secret(index, slice_after(login, "/"));
                break;
            }
        }
    }

    void scan_printed_words() {
        const std::size_t program = find_program(m_words, "echo printf yes");
        for (std::size_t index = program + 1; index < m_words.size(); ++index) {
            if (!is_listed(R"(-n -e -ne -en -E -- %s %s\n)", get_text(index))) {
                add_secret(index, get_text(index));
            }
        }
    }

    CommandWords m_words;
    std::vector<SecretArgument> m_found;
};

} // namespace

std::vector<SecretArgument> find_secret_arguments(CommandWords words, bool is_output_secret) {
    return ArgumentScanner(words).scan_arguments(is_output_secret);
}

bool has_secret_input(CommandWords words) {
    const auto is_input_option = [](const CommandWord& word) {
        const Text name = slice_before(word.text, "=");
        return name.starts_with("--") && (name.ends_with("-stdin") || name.ends_with("-fd")) &&
               is_secret_name(name.substr(0, name.rfind('-')));
    };
    const auto is_sudo_input = [](const CommandWord& word, const CommandWord& next) {
        return get_program_name(word) == "sudo" && next.text.starts_with('-') &&
               next.text.contains('S');
    };
    return std::ranges::any_of(words, is_input_option) ||
           std::ranges::adjacent_find(words, is_sudo_input) != words.end() ||
           has_word(words, "--with-token --with-api-key chpasswd smbpasswd kinit cryptsetup") ||
           std::ranges::contains(words, "passwd", &CommandWord::text) ||
           (has_word(words, "secret secrets") && has_word(words, "set put create add")) ||
           (has_word(words, "vault") && has_word(words, "login"));
}

} // namespace gatehouse::secrets
