/* Uses every table of SDK 1.0, and says what it found in them. */
#include <gatehouse/plugin.h>

#include <stdio.h>
#include <string.h>

static gh_str str(const char* text) {
    return (gh_str){text, strlen(text)};
}

#define TEXT(text) (int)(text).size, (text).data

enum { ON_SHELL, ON_EDIT, ON_START };

static void watch(gh_declare* plan, uint32_t check, uint32_t stream, const char* text) {
    const gh_pattern pattern = {.size = sizeof pattern, .stream = stream, .text = str(text)};
    plan->add_pattern(plan, check, &pattern, NULL);
}

static void declare(gh_declare* plan) {
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, GH_CHECK_GUARDS});
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_EDIT, 0});
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_START, GH_CHECK_ALWAYS});
    watch(plan, ON_SHELL, GH_STREAM_COMMANDS, "^launch ");
    watch(plan, ON_SHELL, GH_STREAM_OWN, "[0-9]+");
    watch(plan, ON_EDIT, GH_STREAM_ADDED, "forbidden");

    char path[4096];
    gh_str greeting;
    snprintf(path, sizeof path, "%.*s/greeting.txt", TEXT(plan->layers[0]->folder));
    if (plan->read_file(plan, str(path), &greeting) != 0) {
        plan->set_data(plan, ON_START, greeting);
    }
}

static void hold_launch(gh_call* call) {
    const gh_command* command = call->script->commands[call->matches.items[0].subject];
    const gh_str target = command->words[1].text;
    size_t begin = 0;
    size_t end = 0;
    call->find(call, 1, target, &begin, &end);
    const gh_script* inner = call->read_shell(call, str("a | b | c"), call->directory, NULL);

    char impact[200];
    snprintf(impact, sizeof impact,
             "launch %.*s (number %.*s) for %.*s with %.*s, in %zu parts of %zu", TEXT(target),
             (int)(end - begin), target.data + begin, TEXT(call->options->items[0].text),
             TEXT(command->environment->value.text), inner->command_count,
             call->parse_json(call, str("[1, 2]"))->count);
    const gh_str items[] = {command->redirects[0].target.text};
    /* What follows the finding in memory must not be read as a later version's fields. */
    struct {
        gh_finding finding;
        unsigned char after[64];
    } padded = {.finding = {.size = sizeof(gh_finding),
                            .verdict = GH_HOLD,
                            .command = command,
                            .title = str("launch"),
                            .reason = str("Launches are final."),
                            .impact = str(impact),
                            .impact_items = {items, 1}}};
    memset(padded.after, 0xff, sizeof padded.after);
    call->report(call, &padded.finding);
}

static void refuse_line(gh_call* call) {
    const gh_match* match = &call->matches.items[0];
    char reason[4200];
    snprintf(reason, sizeof reason, "%.*s wrote line %u of %.*s", TEXT(call->tool), match->line,
             TEXT(call->writes[match->subject]->path));
    call->report(
        call,
        &(gh_finding){.size = sizeof(gh_finding), .verdict = GH_REFUSE, .reason = str(reason)});
}

static void check(gh_call* call) {
    if (call->check == ON_SHELL) {
        hold_launch(call);
    } else if (call->check == ON_EDIT) {
        refuse_line(call);
    } else {
        call->report(
            call,
            &(gh_finding){.size = sizeof(gh_finding), .verdict = GH_REMIND, .reason = call->data});
    }
}

const gh_plugin gatehouse_plugin = {.size = sizeof(gh_plugin),
                                    .sdk_major = GH_SDK_MAJOR,
                                    .sdk_minor = GH_SDK_MINOR,
                                    .summary = "A plugin of SDK 1.0",
                                    .declare = declare,
                                    .check = check};
