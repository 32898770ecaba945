// Replaces a bundled plugin, and fails as the command `fail MODE` says. The command `warn MODE`
// fails in a check that is not a guard, and so does a scan of a file that contains `overflow`.
#include <gatehouse/plugin.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_check(gh_declare* host, gh_check check, uint32_t stream, const char* regex) {
    check.size = sizeof check;
    const gh_pattern pattern = {
        .size = sizeof pattern, .stream = stream, .text = {regex, strlen(regex)}};
    host->add_pattern(host, host->add_check(host, &check), &pattern, nullptr);
}

static void declare(gh_declare* host) {
    add_check(host, (gh_check){.events = GH_BEFORE_SHELL, .flags = GH_CHECK_GUARDS},
              GH_STREAM_COMMANDS, "^fail ");
    add_check(host, (gh_check){.events = GH_BEFORE_SHELL}, GH_STREAM_COMMANDS, "^warn ");
    add_check(host, (gh_check){.events = GH_SCAN}, GH_STREAM_ADDED, "overflow");
}

static size_t overflow(size_t depth) {
    volatile char frame[4096] = {1};
    return depth == 0 ? 0 : overflow(depth - 1) + (size_t)frame[depth % sizeof frame];
}

static bool has_mode(const gh_call* call, const char* mode) {
    if (call->event == GH_SCAN) {
        return false;
    }
    const gh_str word = call->script->commands[0]->words[1].text;
    return strncmp(word.data, mode, word.size) == 0;
}

static void check(gh_call* call) {
    if (has_mode(call, "corrupt")) {
        // Overwrites the allocator's metadata and the host's allocations after this block.
        char* volatile block = malloc(16);
        for (volatile char* byte = block;; ++byte) {
            *byte = 'x';
        }
    }
    while (has_mode(call, "hang")) {
        pause();
    }
    if (has_mode(call, "abort")) {
        abort();
    }
    call->size = (uint32_t)overflow(SIZE_MAX);
}

const gh_plugin gatehouse_plugin = {sizeof(gh_plugin), 1, 0, 0, "Fails", declare, check};
