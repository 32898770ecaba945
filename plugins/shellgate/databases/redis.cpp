// Checks the flushes and bulk deletions run through `redis-cli` or `valkey-cli`.
#include "databases/target.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_redis_grammar{
    .options = "h= p= s= a= u= n= r= i= d= D= t= X= user= pass= name= sni= cacert= cacertdir= "
               "cert= key= tls-ciphers= tls-ciphersuites= eval= rdb= functions-rdb= pattern= "
               "quoted-pattern= count= pipe-timeout= show-pushes= cluster= v|version",
    .stop_at_operand = true};

/// Returns the flush command that the Lua `script` passes to `call` or `pcall`, or an empty view.
Text find_lua_flush(Text script) {
    std::string code = kit::to_lowercase(script);
    std::erase_if(code, [](char c) { return Text(" \t\r\n'\"").contains(c); });
    if (code.contains("call(flushall")) {
        return "FLUSHALL";
    }
    return code.contains("call(flushdb") ? "FLUSHDB" : "";
}

/// Returns the name of the flush that the Redis command `line` runs, or an empty view.
Text find_redis_flush(Text line) {
    line = kit::trim(line);
    const auto take_argument = [&] {
        const Text argument = line.substr(0, line.find_first_of(" \t"));
        line = kit::trim(line.substr(argument.size()));
        return kit::to_lowercase(unquote_value(argument));
    };
    std::string name = take_argument();
    if (kit::is_number(name)) { // On standard input, a repeat count may precede the command.
        name = take_argument();
    }
    if (name == "flushall" || name == "flushdb") {
        return name == "flushall" ? "FLUSHALL" : "FLUSHDB";
    }
    if (name == "function") {
        return take_argument() == "flush" ? "FUNCTION FLUSH" : "";
    }
    return name == "eval" ? find_lua_flush(line) : "";
}

/// Returns true if `command` deletes the keys that another command lists, through `xargs` or
/// `$(…)`.
bool is_bulk_deletion(const ToolInvocation& invocation, std::span<const sdk::Word> command) {
    if (command.empty() || !kit::is_one_of(kit::to_lowercase(command[0].text), {"del", "unlink"})) {
        return false;
    }
    const sdk::Index parent = invocation.command->parent;
    return (parent && invocation.script->commands[*parent].program() == "xargs") ||
           std::ranges::any_of(command,
                               [](const sdk::Word& word) { return word.many && word.producer; });
}

/// `command` is the Redis command in the operands. If it is empty, standard input supplies
/// commands.
Text find_invoked_flush(const ToolInvocation& invocation, const kit::ParsedArguments& arguments,
                        std::span<const sdk::Word> command) {
    if (const auto script = find_option(arguments, "eval")) {
        return find_lua_flush(invocation.read_script(script->text).text);
    }
    if (!command.empty()) {
        std::string line;
        for (const sdk::Word& word : command) {
            line.append(word.text).append(" ");
        }
        return find_redis_flush(line);
    }
    const FileContent input = invocation.read_input();
    for (const Text line : kit::split_lines(input.text)) {
        if (const Text flush = find_redis_flush(line); !flush.empty()) {
            return flush;
        }
    }
    return {};
}

DatabaseTarget find_redis_target(const kit::ParsedArguments& arguments) {
    DatabaseTarget target;
    for (const kit::ParsedOption& option : arguments.options) {
        if (option.name == "h" && option.value) {
            target = make_host_target({std::string(option.value->text), "-h"});
        } else if (option.name == "u" && option.value) {
            target = make_url_target({std::string(option.value->text), "-u"});
        }
    }
    if (arguments.has_option("s")) { // A socket overrides the host.
        return {};
    }
    target.address.database =
        get_text_or_default(find_option(arguments, "n"), target.address.database);
    return target;
}

} // namespace

OptionalFinding check_redis(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_redis_grammar);
    std::span<const sdk::Word> command = arguments.operands;
    DatabaseTarget target = find_redis_target(arguments);
    if (const auto mode = find_option(arguments, "cluster")) {
        if (mode->text != "call" || command.size() < 2) {
            return std::nullopt;
        }
        target = make_host_target({std::string(command.front().text), "--cluster"});
        // `--cluster call HOST:PORT` accepts more options before the command.
        const auto name = std::ranges::find_if(command.subspan(1), [](const sdk::Word& word) {
            return !find_redis_flush(word.text).empty();
        });
        const bool follows_options = name != command.end() && command[1].text.starts_with('-');
        command = follows_options ? std::span(name, command.end()) : command.subspan(1);
    }
    target.ignores_environment = true;
    const bool is_shutdown = !command.empty() && kit::to_lowercase(command[0].text) == "shutdown";
    if (is_shutdown || is_bulk_deletion(invocation, command)) {
        return make_hold_if_remote(
            invocation,
            {.title = kit::concat(invocation.get_program(), ' ', command[0].text),
             .verb_phrase = is_shutdown ? "stop the server of" : "delete every listed key in"},
            target);
    }
    const Text flush = find_invoked_flush(invocation, arguments, command);
    if (flush.empty() || arguments.has_option("version")) {
        return std::nullopt;
    }
    return make_hold_if_remote(invocation,
                               {.title = kit::concat(invocation.get_program(), ' ', flush),
                                .verb_phrase = flush == "FUNCTION FLUSH"
                                                   ? "delete every function in"
                                                   : "delete every key in"},
                               target);
}

} // namespace gatehouse::shellgate::team
