/* Uses what SDK 1.2 added: effects, a recoverable hold that lists what it affects, commands on
 * other machines, a tool's output, and the secret detector. */
#include <gatehouse/plugin.h>

#include <stdio.h>
#include <string.h>

static gh_str make_str(const char* text) {
    return (gh_str){text, strlen(text)};
}

#define TEXT(text) (int)(text).size, (text).data

enum { ON_EFFECT, ON_REMOTE_COMMAND, ON_OUTPUT };

static void add_pattern(gh_declare* plan, uint32_t check, uint32_t stream, const char* text) {
    const gh_pattern pattern = {.size = sizeof pattern, .stream = stream, .text = make_str(text)};
    plan->add_pattern(plan, check, &pattern, NULL);
}

static void declare(gh_declare* plan) {
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, GH_CHECK_GUARDS});
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, GH_CHECK_REMOTE});
    plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_AFTER_SHELL | GH_AFTER_OTHER_TOOL, 0});
    plan->watch_effects(plan, ON_EFFECT, GH_SCOPE_DESTRUCTIVE);
    add_pattern(plan, ON_REMOTE_COMMAND, GH_STREAM_COMMANDS, "^erase ");
    add_pattern(plan, ON_OUTPUT, GH_STREAM_OUTPUT, "^connected to ");
}

static void hold_removal(gh_call* call, const gh_effect* effect) {
    char impact[4200];
    snprintf(impact, sizeof impact, "remove %.*s", TEXT(effect->path));
    /* What follows the finding in memory must not be read as a later version's fields. */
    struct {
        gh_finding finding;
        unsigned char after_finding[64];
    } padded;
    memset(&padded, 0xff, sizeof padded);
    const gh_stake stake = {.size = sizeof stake, .kind = GH_STAKE_PATH, .path = effect->path};
    const gh_stake* stakes[] = {&stake};
    padded.finding = (gh_finding){.size = sizeof(gh_finding),
                                  .verdict = GH_HOLD,
                                  .flags = GH_FINDING_RECOVERABLE,
                                  .command = call->script->commands[effect->command],
                                  .rule = make_str("removal"),
                                  .reason = make_str("It deletes a file."),
                                  .impact = make_str(impact),
                                  .stakes = stakes,
                                  .stake_count = 1,
                                  .affected_paths = {&effect->path, 1}};
    call->report(call, &padded.finding);
}

static void check_effects(gh_call* call) {
    const gh_effects* effects = call->predict_effects(call, call->script, GH_NONE);
    for (size_t index = 0; index < effects->count; ++index) {
        const gh_effect* effect = effects->items[index];
        if (effect->kind == GH_EFFECT_REMOVE && effect->certainty == GH_CERTAINTY_EXACT) {
            hold_removal(call, effect);
        }
    }
}

static void report_finding(gh_call* call, uint32_t verdict, const char* prefix, gh_str detail) {
    char reason[512];
    snprintf(reason, sizeof reason, "%s %.*s", prefix, TEXT(detail));
    call->report(
        call,
        &(gh_finding){.size = sizeof(gh_finding), .verdict = verdict, .reason = make_str(reason)});
}

static void check_remote_command(gh_call* call) {
    const gh_launch* launch = call->script->commands[call->matches.items[0].subject]->launch;
    if (launch != NULL && launch->host.size != 0) {
        report_finding(call, GH_REFUSE, "It erases files on", launch->host);
    }
}

static void check_output(gh_call* call) {
    const gh_secrets secrets = call->find_secrets(call, call->output->text, GH_VALUES_NONE);
    if (secrets.count != 0) {
        report_finding(call, GH_REMIND, "The output has a", secrets.items[0].name);
    }
}

static void check(gh_call* call) {
    if (call->check == ON_EFFECT) {
        check_effects(call);
    } else if (call->check == ON_REMOTE_COMMAND) {
        check_remote_command(call);
    } else {
        check_output(call);
    }
}

const gh_plugin gatehouse_plugin = {.size = sizeof(gh_plugin),
                                    .sdk_major = GH_SDK_MAJOR,
                                    .sdk_minor = GH_SDK_MINOR,
                                    .summary = "A plugin of SDK 1.2",
                                    .declare = declare,
                                    .check = check};
