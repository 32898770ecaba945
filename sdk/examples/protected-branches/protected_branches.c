/* Refuses pushes to protected branches. It keeps to C99, so that any compiler builds it.
 *
 *     "protected-branches": { "branches": ["main", "release-*"] }    // By default main and master.
 *
 * A push with no refspec is taken to go to the branch of the same name, as it does unless
 * push.default says otherwise. */
#define _XOPEN_SOURCE 700

#include <gatehouse/plugin.h>

#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE PATH_MAX

static gh_str str(const char* text) {
    return (gh_str){text, strlen(text)};
}

static bool starts_with(gh_str text, const char* prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool equals(gh_str text, const char* other) {
    return text.size == strlen(other) && starts_with(text, other);
}

/* `choices` ends in NULL. */
static bool one_of(gh_str text, const char* const* choices) {
    while (*choices != NULL && !equals(text, *choices)) {
        ++choices;
    }
    return *choices != NULL;
}

#define ONE_OF(text, ...) one_of(text, (const char* const[]){__VA_ARGS__, NULL})

/* False if it does not fit. */
static bool copy(char* to, gh_str text) {
    return snprintf(to, TEXT_SIZE, "%.*s", (int)text.size, text.data) < TEXT_SIZE;
}

/* As `cd` would. An empty `folder` is one that is not known. */
static void move_to(char* folder, gh_str path) {
    const size_t kept = starts_with(path, "/") ? 0 : strlen(folder);
    if ((kept == 0 && !starts_with(path, "/")) ||
        snprintf(folder + kept, TEXT_SIZE - kept, "/%.*s", (int)path.size, path.data) >=
            (int)(TEXT_SIZE - kept)) {
        folder[0] = '\0';
    }
}

/* Gives what follows `prefix` on the first line of `name` in `folder`. */
static bool read_after(const char* folder, const char* name, const char* prefix, char* rest) {
    char path[TEXT_SIZE];
    char line[TEXT_SIZE];
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < TEXT_SIZE;
    FILE* file = fits ? fopen(path, "r") : NULL;
    if (file == NULL) {
        return false;
    }
    const bool found = fgets(line, sizeof line, file) != NULL && starts_with(str(line), prefix);
    fclose(file);
    return found &&
           copy(rest, (gh_str){line + strlen(prefix), strcspn(line, "\r\n") - strlen(prefix)});
}

/* Gives an empty name for a detached HEAD, and false if the branch cannot be read. */
static bool current_branch(const char* start, char* branch) {
    char folder[TEXT_SIZE];
    char line[TEXT_SIZE];
    if (realpath(start, folder) == NULL) {
        return false;
    }
    for (char* end = strchr(folder, '\0'); end != NULL; end = strrchr(folder, '/')) {
        *end = '\0';
        const bool is_linked = read_after(folder, ".git", "gitdir: ", line);
        if (is_linked) {
            move_to(folder, str(line));
        }
        const char* head = is_linked ? "HEAD" : ".git/HEAD";
        if (is_linked || read_after(folder, head, "", line)) {
            branch[0] = '\0';
            /* With reftable storage, the HEAD file names the placeholder ".invalid". */
            return read_after(folder, head, "ref: refs/heads/", branch)
                       ? strcmp(branch, ".invalid") != 0
                       : read_after(folder, head, "", line);
        }
    }
    return false;
}

/* The option `branches`, if it is a list. */
static const gh_value* listed_branches(const gh_value* options) {
    const gh_value* found = NULL;
    for (size_t i = 0; options->type == GH_MAP && i < options->count; ++i) {
        if (equals(options->items[i].key, "branches") && options->items[i].type == GH_LIST) {
            found = &options->items[i];
        }
    }
    return found;
}

static bool is_protected(const gh_call* call, const char* branch) {
    const gh_value* listed = listed_branches(call->options);
    if (listed == NULL) {
        return ONE_OF(str(branch), "main", "master");
    }
    char glob[TEXT_SIZE];
    for (size_t i = 0; i < listed->count; ++i) {
        if (copy(glob, listed->items[i].text) && fnmatch(glob, branch, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* One git command, read as far as its verb. */
typedef struct {
    gh_call* call;
    const gh_command* command;
    /* The repository. Empty if it, or the branch that it will be on, is not known. */
    char folder[TEXT_SIZE];
    size_t verb;
} git_line;

static git_line read_git_line(gh_call* call, const gh_command* command) {
    git_line line = {.call = call, .command = command, .verb = 1};
    move_to(line.folder, command->directory);
    for (; line.verb + 1 < command->word_count; ++line.verb) {
        const gh_str word = command->words[line.verb].text;
        if (!starts_with(word, "-")) {
            break;
        }
        if (ONE_OF(word, "-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")) {
            ++line.verb;
        }
        const gh_word* value = &command->words[line.verb];
        if (equals(word, "-C") && (value->flags & GH_WORD_UNKNOWN) == 0) {
            move_to(line.folder, value->text);
        } else if (equals(word, "-C") || starts_with(word, "--git-dir")) {
            line.folder[0] = '\0';
        }
    }
    return line;
}

static void report(const git_line* line, uint32_t verdict, const char* reason) {
    const gh_finding finding = {
        .size = sizeof finding,
        .verdict = verdict,
        .command = line->command,
        .rule = str("protected-branch"),
        .title = str("git push"),
        .reason = str(reason),
        .lesson = str("A protected branch changes only through review."),
        .alternative = str("Name a branch of your own in the push, and open a pull request."),
    };
    line->call->report(line->call, &finding);
}

static void judge_refspec(const git_line* line, const gh_word* refspec) {
    static const char unknown[] = "Which branch this pushes to is not known until it runs.";
    char text[TEXT_SIZE];
    if ((refspec->flags & GH_WORD_UNKNOWN) != 0 || !copy(text, refspec->text)) {
        report(line, GH_ASK, unknown);
        return;
    }
    const char* branch =
        strchr(text, ':') != NULL ? strrchr(text, ':') + 1 : text + strspn(text, "+");
    branch += starts_with(str(branch), "refs/heads/") ? strlen("refs/heads/") : 0;
    branch += starts_with(str(branch), "heads/") ? strlen("heads/") : 0;
    if (branch[0] == '\0' ||
        (strchr(branch, '*') != NULL && !starts_with(str(branch), "refs/tags/"))) {
        report(line, GH_REFUSE, "This may push every branch, the protected ones too.");
        return;
    }
    if (ONE_OF(str(branch), "HEAD", "@")) {
        branch = text;
        if (!current_branch(line->folder, text)) {
            report(line, GH_ASK, unknown);
            return;
        }
    }
    if (is_protected(line->call, branch)) {
        char reason[TEXT_SIZE];
        snprintf(reason, sizeof reason, "The branch %.200s is protected.", branch);
        report(line, GH_REFUSE, reason);
    }
}

static bool has_option(const git_line* line, const char* const* spellings) {
    for (size_t i = line->verb + 1; i < line->command->word_count; ++i) {
        if (one_of(line->command->words[i].text, spellings)) {
            return true;
        }
    }
    return false;
}

#define HAS_OPTION(line, ...) has_option(line, (const char* const[]){__VA_ARGS__, NULL})

static void judge_push(const git_line* line) {
    if (HAS_OPTION(line, "-n", "--dry-run", "-h", "--help")) {
        return;
    }
    if (HAS_OPTION(line, "--all", "--branches", "--mirror")) {
        judge_refspec(line, &(gh_word){.text = str("*")});
        return;
    }
    size_t operands = 0;
    for (size_t i = line->verb + 1; i < line->command->word_count; ++i) {
        const gh_word* word = &line->command->words[i];
        if (ONE_OF(word->text, "-o", "--push-option", "--repo", "--receive-pack", "--exec")) {
            ++i;
        } else if (!starts_with(word->text, "-") && ++operands > 1) { /* The first is the remote. */
            judge_refspec(line, word);
        }
    }
    if (operands < 2 && !HAS_OPTION(line, "--tags")) {
        judge_refspec(line, &(gh_word){.text = str("HEAD")});
    }
}

static bool is_git(const gh_command* command) {
    char program[TEXT_SIZE];
    return command->word_count > 0 && copy(program, command->words[0].text) &&
           (strcmp(program, "git") == 0 || fnmatch("*/git", program, 0) == 0);
}

static bool has_verb(const git_line* line, const char* verb) {
    return line->verb < line->command->word_count &&
           equals(line->command->words[line->verb].text, verb);
}

static void check(gh_call* call) {
    bool switched = false;
    for (size_t i = 0; i < call->script->command_count; ++i) {
        const gh_command* command = call->script->commands[i];
        if (!is_git(command)) {
            continue;
        }
        git_line line = read_git_line(call, command);
        switched = switched || has_verb(&line, "checkout") || has_verb(&line, "switch");
        if (switched) {
            line.folder[0] = '\0';
        }
        if (has_verb(&line, "push")) {
            judge_push(&line);
        }
    }
}

static void declare(gh_declare* plan) {
    const gh_check on_shell = {
        .size = sizeof on_shell, .events = GH_BEFORE_SHELL, .flags = GH_CHECK_GUARDS};
    const gh_pattern pushes = {
        .size = sizeof pushes, .stream = GH_STREAM_COMMANDS, .text = str("^git( -.*)? push( |$)")};
    plan->add_pattern(plan, plan->add_check(plan, &on_shell), &pushes, NULL);
}

const gh_plugin gatehouse_plugin = {
    .size = sizeof(gh_plugin),
    .sdk_major = 1,
    .sdk_minor = 0,
    .summary = "Refuses pushes to protected branches",
    .declare = declare,
    .check = check,
};
