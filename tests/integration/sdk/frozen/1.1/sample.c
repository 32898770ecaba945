/* Uses what SDK 1.1 added: stakes, a hold that passes once they are saved, and a check that runs
 * when a file is overwritten. */
#include <gatehouse/plugin.h>

#include <stdio.h>
#include <string.h>

static gh_str make_str(const char* text) {
    return (gh_str){text, strlen(text)};
}

#define TEXT(text) (int)(text).size, (text).data

enum { ON_COMMAND, ON_OVERWRITE };

static void declare(gh_declare* plan) {
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, GH_CHECK_GUARDS});
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, GH_CHECK_OVERWRITES});
    const gh_pattern pattern = {
        .size = sizeof pattern, .stream = GH_STREAM_COMMANDS, .text = make_str("^(erase|prune) ")};
    plan->add_pattern(plan, ON_COMMAND, &pattern, NULL);
}

static void hold_command(gh_call* call) {
    const gh_command* command = call->script->commands[call->matches.items[0].subject];
    char path[4096];
    snprintf(path, sizeof path, "%.*s/%.*s", TEXT(command->directory),
             TEXT(command->words[1].text));
    /* What follows these structs in memory must not be read as a later version's fields. */
    struct {
        gh_stake stake;
        unsigned char after_stake[64];
        gh_finding finding;
        unsigned char after_finding[64];
    } padded;
    memset(&padded, 0xff, sizeof padded);
    const gh_stake* stakes[] = {&padded.stake};
    const int is_routine = command->words[0].text.data[0] == 'p';
    padded.stake =
        (gh_stake){.size = sizeof(gh_stake), .kind = GH_STAKE_PATH, .path = make_str(path)};
    padded.finding = (gh_finding){.size = sizeof(gh_finding),
                                  .verdict = GH_HOLD,
                                  .flags = is_routine ? GH_FINDING_PASS_IF_SAVED : 0,
                                  .command = command,
                                  .title = command->words[0].text,
                                  .reason = make_str("It deletes a file."),
                                  .impact = make_str("delete one file"),
                                  .stakes = stakes,
                                  .stake_count = 1,
                                  .saved_notice = make_str("Saved the pruned file")};
    call->report(call, &padded.finding);
}

static void check(gh_call* call) {
    if (call->check == ON_COMMAND) {
        hold_command(call);
        return;
    }
    char reason[4200];
    snprintf(reason, sizeof reason, "It overwrites %.*s", TEXT(call->writes[0]->path));
    call->report(call, &(gh_finding){.size = sizeof(gh_finding),
                                     .verdict = GH_REFUSE,
                                     .reason = make_str(reason)});
}

const gh_plugin gatehouse_plugin = {.size = sizeof(gh_plugin),
                                    .sdk_major = GH_SDK_MAJOR,
                                    .sdk_minor = GH_SDK_MINOR,
                                    .summary = "A plugin of SDK 1.1",
                                    .declare = declare,
                                    .check = check};
