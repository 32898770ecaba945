/* The gatehouse plugin ABI. Valid C99 and C++11.
 *
 * A plugin exports one constant, `gatehouse_plugin`. Its `declare` runs when the plan is built and
 * its `check` runs on a matching event, in another process: nothing but a check's data survives
 * from one to the other.
 *
 * - A struct that opens with `size` may grow at its end. Fill `size` in, leave the fields that you
 *   do not use zero, and reach such structs by pointer. All other structs are frozen.
 * - What the host hands over stays valid until `declare` or `check` returns. What a plugin hands
 *   over is copied before the callback returns. Neither side frees the other's memory.
 * - Text is UTF-8 with a length and no final NUL. Paths are absolute.
 * - No exception may leave a plugin, and none leaves the host.
 * - Standard output belongs to the host. */
#ifndef GATEHOUSE_PLUGIN_H
#define GATEHOUSE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host loads a plugin of its own major version whose minor version is no newer than its own. */
#define GH_SDK_MAJOR 1
#define GH_SDK_MINOR 1

/* An index that refers to nothing. */
#define GH_NONE UINT32_MAX

typedef struct gh_str {
    const char* data;
    size_t size;
} gh_str;

typedef struct gh_strs {
    const gh_str* items;
    size_t count;
} gh_strs;

/* ---- Values: options, tool input and parsed JSON ---- */

enum { GH_NULL, GH_FALSE, GH_TRUE, GH_NUMBER, GH_STRING, GH_LIST, GH_MAP };

typedef struct gh_value {
    uint32_t type;
    uint32_t line;                /* In its file, from 1; 0 if it came from none. */
    gh_str key;                   /* Its name, if it is a member of a map. */
    gh_str text;                  /* A string's value; the spelling of any other scalar. */
    const struct gh_value* items; /* A list's items or a map's members, in order. */
    size_t count;
} gh_value;

/* ---- Shell commands ---- */

enum {
    GH_WORD_UNKNOWN = 1,  /* Part of it is not known until run time. */
    GH_WORD_MANY = 2,     /* Unknown, and may become any number of words: `$(ls)`. */
    GH_WORD_GLOBBED = 4,  /* One of the paths that a glob matched. */
    GH_WORD_TEMPORARY = 8 /* Holds what `mktemp` printed; `text` has a stand-in for that name. */
};

typedef struct gh_word {
    gh_str text; /* Unquoted and expanded. Unknown parts stay as typed: `+$BRANCH`. */
    uint32_t flags;
    uint32_t known_size; /* How many leading bytes of `text` are certain. */
    uint32_t producer;   /* The command whose output is this whole unknown word, or GH_NONE. */
    uint32_t begin, end; /* The bytes of the script that spell just this word; equal if none do. */
} gh_word;

/* A chain of variables, newest first. The first of a name counts. */
typedef struct gh_variable {
    gh_str name;
    gh_word value; /* Known and empty once unset. */
    const struct gh_variable* previous;
} gh_variable;

enum { GH_REDIRECT_READ, GH_REDIRECT_WRITE, GH_REDIRECT_APPEND };

/* A redirection to or from a file. Copies such as `2>&1` and heredocs are not listed. */
typedef struct gh_redirect {
    uint32_t kind;
    gh_word target;
    gh_str path; /* Empty if not known. */
} gh_redirect;

enum {
    GH_COMMAND_ASSIGNS = 1,  /* It has leading assignments: `PAGER=x git log`. */
    GH_COMMAND_WRAPS = 2,    /* It runs the commands that name it as `parent`. */
    GH_COMMAND_OPAQUE = 4,   /* It runs something that could not be worked out: `eval "$x"`. */
    GH_COMMAND_FUNCTION = 8, /* It calls a function that the script defines. */
    GH_COMMAND_INPUT = 16    /* `input` holds the text on its standard input. */
};

/* One simple command. A wrapper and what it runs are two: `sudo ls`, then `ls`. */
typedef struct gh_command {
    uint32_t size;
    uint32_t flags;
    gh_str source;        /* As typed. */
    const gh_word* words; /* None for a bare assignment or redirection. */
    size_t word_count;
    const gh_redirect* redirects; /* Its own, and those of the groups around it. */
    size_t redirect_count;
    const gh_variable* environment; /* What the script exports to it. NULL if nothing. */
    gh_str directory;               /* Where it would run. Empty if not known. */
    gh_word input;
    uint32_t piped_from; /* The command before it in a pipe, or GH_NONE. */
    uint32_t parent;     /* The wrapper or function call that runs it, or GH_NONE. */
    uint32_t step;       /* The step that it is part of. */
    uint32_t index;      /* Its own position in the script. */
} gh_command;

enum { GH_JOIN_ALWAYS, GH_JOIN_AND, GH_JOIN_OR, GH_JOIN_BACKGROUND };

enum {
    GH_STEP_WORKS,
    GH_STEP_PREPARES, /* It only sets the shell up: `cd`, `export`, a function's definition. */
    GH_STEP_EXCUSES   /* The `true` or `:` of `|| true`. */
};

/* A pipeline, loop or conditional in the script's outermost sequence. */
typedef struct gh_step {
    gh_str source;
    uint32_t join; /* How it follows the step before. */
    uint32_t role;
} gh_step;

typedef struct gh_script {
    uint32_t size;
    gh_str source;
    const gh_command* const* commands; /* In the order in which they would start. */
    size_t command_count;
    const gh_step* steps;
    size_t step_count;
    gh_strs unread; /* The stretches of text that would not parse. */
} gh_script;

/* ---- Writes to files ---- */

enum { GH_WRITE_REPLACE, GH_WRITE_APPEND, GH_WRITE_EDIT, GH_WRITE_REMOVE };

typedef struct gh_edit {
    gh_str before, after;
    uint32_t everywhere; /* Non-zero if every occurrence is replaced. */
} gh_edit;

typedef struct gh_write {
    uint32_t size;
    uint32_t kind;
    gh_str path;
    gh_str real_path; /* With symbolic links resolved. */
    gh_str added;     /* The lines that it adds, as far as they are known. */
    uint32_t exact;   /* Non-zero if `added` (for an edit, `edits`) says all that is written. */
    uint32_t command; /* The shell command that writes, or GH_NONE. */
    const gh_edit* edits;
    size_t edit_count;
} gh_write;

/* ---- Findings ---- */

/* From mildest to strictest. 0 is only logged. GH_ALLOW is heeded from `shellgate` alone. */
enum { GH_REMIND = 1, GH_ALLOW, GH_ASK, GH_HOLD, GH_REFUSE };

enum {
    GH_FINDING_IRREVERSIBLE = 1, /* A hold too grave for a prompt that takes Enter as Yes. */
    GH_FINDING_ONCE = 2,         /* A reminder that is sent once for each rule and session. */
    GH_FINDING_PASS_IF_SAVED = 4 /* 1.1: a hold that is dropped once all its stakes are saved. */
};

/* 1.1 */
enum {
    GH_STAKE_PATH,       /* The file, link or whole folder at `path`. */
    GH_STAKE_STAGED,     /* The staged version of file `name` in the work tree at `path`. */
    GH_STAKE_REF,        /* Ref `name` of the repository at `path`, now at commit `object`.
                          * "NEW..OLD" says that it moves to NEW, whose history needs no copy. */
    GH_STAKE_STASH,      /* Stash entry `object`, with message `name`, of that repository. */
    GH_STAKE_REMOTE_REF, /* Ref `name` on `remote` of that repository, last seen at `object`. */
    GH_STAKE_UNSAVABLE   /* What `name` describes, which undo cannot bring back. */
};

/* 1.1: something that a command would destroy, which the host saves for `gatehouse undo`. */
typedef struct gh_stake {
    uint32_t size;
    uint32_t kind;
    gh_str path, name, object, remote;
} gh_stake;

typedef struct gh_finding {
    uint32_t size;
    uint32_t verdict;
    uint32_t flags;
    uint32_t cooldown;         /* Seconds after which GH_FINDING_ONCE is armed again; 0: never. */
    const gh_command* command; /* The command at fault, from `gh_call.script`, or NULL. */
    gh_str rule;               /* A stable name for the log. */
    gh_str title;              /* A few words: "git reset --hard". */
    gh_str reason;
    gh_str impact;        /* Completes "It would ...": "discard edits in 2 files". */
    gh_strs impact_items; /* One line each. */
    gh_str lesson;        /* Why this is risky. */
    gh_str alternative;   /* What to do instead. */
    gh_str rule_file;     /* Where the rule is written, if in a file. */
    gh_str path;          /* The file at fault, if any, */
    uint32_t line;        /* and which of its added lines, from 1. */
    /* 1.1 */
    const gh_stake* const* stakes;
    size_t stake_count;
    gh_str saved_notice; /* Told to the user when GH_FINDING_PASS_IF_SAVED lets the call pass. */
} gh_finding;

/* ---- Declaring ---- */

typedef struct gh_places {
    uint32_t size;
    gh_str home;   /* Empty if the user has none, as the next three may then be. */
    gh_str config; /* gatehouse's folder under $XDG_CONFIG_HOME, */
    gh_str state;  /* $XDG_STATE_HOME */
    gh_str cache;  /* and $XDG_CACHE_HOME. */
    gh_str prefix; /* Where gatehouse is installed. */
    gh_str rules;  /* The rule files that come with it. */
} gh_places;

/* What one config file says under this plugin's name. */
typedef struct gh_layer {
    uint32_t size;
    uint32_t trusted; /* Non-zero for the user's own files. For the others, see `ask_trust`. */
    const gh_value* value;
    gh_str file;
    gh_str folder; /* The repository folder, or the home folder, that the file configures. */
    gh_str preset; /* The preset's name, if `file` imports this layer. */
} gh_layer;

/* Events. A check takes a mask of them. */
enum {
    GH_BEFORE_SHELL = 1,
    GH_BEFORE_EDIT = 2, /* A tool that writes files. */
    GH_BEFORE_OTHER_TOOL = 4,
    GH_AFTER_SHELL = 8,
    GH_AFTER_EDIT = 16,
    GH_START = 32,            /* A session or subagent starts. */
    GH_SETTINGS_CHANGED = 64, /* The client is about to take up a changed settings file. */
    GH_SCAN = 128             /* `gatehouse scan`: every matching line is reported. */
};

enum {
    GH_CHECK_ALWAYS = 1, /* Runs on each of its events, whether or not a pattern matches. */
    GH_CHECK_GUARDS = 2, /* Its failure refuses the call. Unread text that it matches is held. */
    GH_CHECK_LAST = 4,   /* Runs after the others, if one of them asked, held or refused. */
    /* 1.1: also runs when a write removes a file that exists, or the shell may replace one. */
    GH_CHECK_OVERWRITES = 8
};

typedef struct gh_check {
    uint32_t size;
    uint32_t events;
    uint32_t flags;
} gh_check;

/* What a pattern is searched in, one line at a time. */
enum {
    GH_STREAM_COMMANDS, /* Each command's words joined by spaces, the first without its folder. */
    GH_STREAM_PATHS,    /* Each write's `real_path`, and its `path` if that differs. */
    GH_STREAM_ADDED,    /* Each write's `added`. */
    GH_STREAM_TOOL,     /* The tool's name. */
    GH_STREAM_OWN       /* Only text that the check passes to `scan` or `find`. */
};

enum { GH_SYNTAX_PYTHON, GH_SYNTAX_JAVASCRIPT };

typedef struct gh_pattern {
    uint32_t size;
    uint32_t stream;
    uint32_t syntax;
    gh_str text;
} gh_pattern;

enum { GH_RULE_ACTIVE, GH_RULE_OVERRIDDEN, GH_RULE_DISABLED, GH_RULE_SKIPPED };

/* An entry for `gatehouse rules list` and `rules test`. */
typedef struct gh_rule {
    uint32_t size;
    uint32_t state;
    gh_str name, file;
    gh_str note;    /* What an active rule does, or why another is not in force. */
    gh_str pattern; /* In Python's syntax. */
    gh_strs should_match, should_pass;
} gh_rule;

typedef struct gh_declare gh_declare;
struct gh_declare {
    uint32_t size;
    const gh_places* places;
    const gh_value* options;       /* The winning layer's value. Never NULL. */
    const gh_layer* const* layers; /* Nearest first. */
    size_t layer_count;
    gh_strs rule_folders; /* The folders that may hold edit rules, nearest first. */

    /* Checks are numbered from 0 in the order in which they are added. */
    uint32_t (*add_check)(gh_declare*, const gh_check*);
    /* Returns the pattern's number within its check, counted from 0. A rejected pattern gives
     * GH_NONE and the cause in `error`; if `error` is NULL, the host warns the user itself. */
    uint32_t (*add_pattern)(gh_declare*, uint32_t check, const gh_pattern*, gh_str* error);
    /* Stores bytes that come back as `gh_call.data`. */
    void (*set_data)(gh_declare*, uint32_t check, gh_str data);

    /* Both make the path an input: the plan is rebuilt when it changes. `read_file` returns 0 on
     * failure, with the cause in `text`, and fails for a file that neither the user nor root owns.
     * `list_folder` gives sorted names, none on failure. */
    uint32_t (*read_file)(gh_declare*, gh_str path, gh_str* text);
    gh_strs (*list_folder)(gh_declare*, gh_str path);

    /* Tells the user of a mistake, once a session. `file` may be empty and `line` 0. */
    void (*warn)(gh_declare*, gh_str file, uint32_t line, gh_str message);
    /* Whether a layer may do `what`: plain words, a line for each thing, that `gatehouse trust`
     * shows. Approval is bound to this text, so it must say everything that is granted. */
    uint32_t (*ask_trust)(gh_declare*, uint32_t layer, gh_str what);
    void (*list_rule)(gh_declare*, const gh_rule*);

    /* Facts for the plugins that are declared later. `shared` gives empty text for no such fact. */
    void (*share)(gh_declare*, gh_str name, gh_str fact);
    gh_str (*shared)(gh_declare*, gh_str name);

    /* Says that the plugin cannot go on. Return after calling it. */
    void (*fail)(gh_declare*, gh_str cause);
};

/* ---- Checking ---- */

typedef struct gh_match {
    uint32_t pattern;
    uint32_t subject;   /* The index of the command or write. */
    uint32_t line;      /* From 1. Outside GH_SCAN, only a write's first matching line is given. */
    uint32_t undecided; /* Non-zero if the search ran past its limit, so the line may not match. */
    gh_str text;        /* The line. */
} gh_match;

typedef struct gh_matches {
    const gh_match* items;
    size_t count;
} gh_matches;

enum { GH_NOT_FOUND, GH_FOUND, GH_UNDECIDED };

typedef struct gh_call gh_call;
struct gh_call {
    uint32_t size;
    uint32_t event;
    uint32_t check;
    const gh_places* places;
    const gh_value* options; /* As in `gh_declare`; null for GH_PLUGIN_MERGES_LAYERS. */
    gh_str data;
    gh_str directory; /* The agent's working directory. */
    gh_str project;   /* The project's root. */
    gh_str tool;      /* By Claude Code's name for it, where it has one. */
    const gh_value* tool_input;
    const gh_script* script; /* Empty unless the tool is a shell. */
    const gh_write* const* writes;
    size_t write_count;
    gh_matches matches;
    const gh_finding* const* findings; /* The other checks', for GH_CHECK_LAST. */
    size_t finding_count;

    void (*report)(gh_call*, const gh_finding*);

    /* Searches one piece of text for this check's GH_STREAM_OWN patterns, all at once. */
    gh_matches (*scan)(gh_call*, gh_str text);
    /* Finds where one of them first matches, from `*begin` on. */
    uint32_t (*find)(gh_call*, uint32_t pattern, gh_str text, size_t* begin, size_t* end);
    /* Reads more shell text, such as an alias, as the host read the call's own. `environment` may
     * be NULL. An empty `directory` means that it is not known. NULL if past a limit. */
    const gh_script* (*read_shell)(gh_call*, gh_str text, gh_str directory,
                                   const gh_variable* environment);
    /* Takes comments, trailing commas and a byte-order mark too. NULL if it will not parse. */
    const gh_value* (*parse_json)(gh_call*, gh_str text);
    /* When the session first started, in nanoseconds since 1970. 0 if not known. */
    int64_t (*session_start)(gh_call*);
    /* Replaces a string in the tool's input. Heeded from `shellgate` alone. */
    void (*rewrite)(gh_call*, gh_str key, gh_str text);

    /* Says that the check cannot go on. Return after calling it. */
    void (*fail)(gh_call*, gh_str cause);
};

/* ---- The plugin ---- */

/* By default the nearest trusted layer wins, and `declare` is not called if that says `false`. */
enum {
    GH_PLUGIN_STYLE = 1,         /* A repository needs no trust to set it. Bundled plugins only. */
    GH_PLUGIN_MERGES_LAYERS = 2, /* It reads `layers`, `false` included, and asks for trust. */
    GH_PLUGIN_READS_FOR_ADDED_LINES = 4 /* Files that it reads matter only to GH_STREAM_ADDED. */
};

typedef struct gh_plugin {
    uint32_t size;
    uint32_t sdk_major;
    uint32_t sdk_minor; /* The oldest that it needs. */
    uint32_t flags;
    const char* summary; /* One line, for `gatehouse plugin list`. Its name is that of its file. */
    void (*declare)(gh_declare*);
    void (*check)(gh_call*);
} gh_plugin;

__attribute__((visibility("default"))) extern const gh_plugin gatehouse_plugin;

#ifdef __cplusplus
}
#endif

#endif
