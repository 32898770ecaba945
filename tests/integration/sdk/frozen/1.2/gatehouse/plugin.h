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
#define GH_SDK_MINOR 2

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

/* 1.2: why a text does not parse. */
typedef struct gh_parse_error {
    uint32_t line; /* From 1; 0 if the error has no line. */
    gh_str cause;
} gh_parse_error;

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

/* 1.2: a directory or file of this machine that a container may write to. */
typedef struct gh_mount {
    gh_str source; /* On this machine. */
    gh_str target; /* In the container. */
} gh_mount;

/* 1.2 */
enum {
    GH_LAUNCH_INFERRED = 1 /* The command is spelled by the operands of an unknown program. */
};

/* 1.2: where and how a launcher, package script, `ssh` or inline program runs a command. A nested
 * launch keeps the fields of the outer one that still apply. */
typedef struct gh_launch {
    uint32_t size;
    uint32_t flags;
    gh_str host;          /* The remote host, without user or port. Empty on this machine. */
    gh_str container;     /* The container, image, service or pod. Empty outside one. */
    gh_word target;       /* The launcher's operand for either, as typed: `me@host`. */
    gh_str script_file;   /* The file that holds the command's text, such as a package.json, */
    gh_str script_name;   /* the script's name in that file, */
    uint32_t script_line; /* and its line, from 1. */
    gh_str environment_provider; /* A launcher that fetches variables at run time: `doppler`. */
    gh_strs env_files; /* Files that launchers load variables from. The first definition counts. */
    const gh_mount* mounts;
    size_t mount_count;
} gh_launch;

/* 1.2 */
enum {
    GH_CHANNEL_CALL,   /* The call's own standard input or output. */
    GH_CHANNEL_PIPE,   /* The pipe or heredoc with this `number`. */
    GH_CHANNEL_FILE,   /* The file, device or process substitution at `path`. Empty if not known. */
    GH_CHANNEL_CAPTURE /* A command substitution. */
};

/* 1.2: what a standard stream of a command is connected to. */
typedef struct gh_channel {
    uint32_t kind;
    uint32_t number;
    gh_str path;
} gh_channel;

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
    /* 1.2 */
    const gh_launch* launch; /* NULL unless it is launched. See GH_CHECK_REMOTE. */
    gh_channel input_channel, output_channel;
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

/* ---- Effects of shell commands (1.2) ---- */

/* Later versions may add kinds. Ignore those that you do not know. */
enum {
    GH_EFFECT_REMOVE,
    GH_EFFECT_SHRED,     /* Overwrites the file irrecoverably. */
    GH_EFFECT_MOVE,      /* Moves it away. A GH_EFFECT_REPLACE follows if the target is known. */
    GH_EFFECT_REPLACE,   /* Creates it or discards its content: `>`, `cp`, the target of `mv`. */
    GH_EFFECT_TRUNCATE,  /* Reduces its size. */
    GH_EFFECT_EDIT,      /* Modifies part of it, or keeps a backup: `sed -i`, `patch`, `cp -b`. */
    GH_EFFECT_APPEND,    /* Adds to its end. */
    GH_EFFECT_CREATE,    /* Creates it empty unless it exists: `mkdir`, `touch`. */
    GH_EFFECT_ATTRIBUTES /* Changes its mode or owner. */
};

enum {
    GH_CERTAINTY_EXACT,
    GH_CERTAINTY_POSSIBLE, /* It may apply to `path` or a descendant: `rm "logs/$x"`, `tar -x`. */
    GH_CERTAINTY_UNKNOWN   /* `path` is empty. */
};

enum {
    /* It applies to every descendant of `path`. With GH_EFFECT_REPLACE, a directory is created
     * there: each file that a copy overwrites has an effect of its own. */
    GH_EFFECT_RECURSIVE = 1,
    GH_EFFECT_EXPLICIT = 2, /* The command names each file, with no recursion, glob or list. */
    GH_EFFECT_LINK = 4,     /* `path` becomes a link to `source`. */
    GH_EFFECT_IN_PLACE = 8  /* It reuses the inode, so every hard link is affected. */
};

/* What one command would do to one path of this machine. The path need not exist. */
typedef struct gh_effect {
    uint32_t size;
    uint32_t kind;
    uint32_t certainty;
    uint32_t flags;
    uint32_t command;   /* The index of the command, or of the interpreter that runs inline code. */
    gh_str path;        /* Only the symbolic links that the command would follow are resolved. */
    gh_str source_text; /* The operand as typed. Empty for GH_CERTAINTY_EXACT. */
    gh_str source;      /* For GH_EFFECT_REPLACE: what is copied, moved or linked to `path`. */
    gh_str destination; /* For GH_EFFECT_MOVE: the known part of the new path, or the archive. */
    gh_strs moved_in_paths; /* If it destroys files that earlier commands move to `path`: where
                             * those are now. */
} gh_effect;

typedef struct gh_effects {
    uint32_t size;
    uint32_t complete; /* Zero after a timeout. The last effect is then an unknown removal. */
    const gh_effect* const* items; /* In order. */
    size_t count;
} gh_effects;

enum { GH_SCOPE_DESTRUCTIVE, GH_SCOPE_MODIFYING };

enum {
    GH_GIT_MODIFIES_WORK_TREE = 1, /* It may add unsaved changes to the work tree, */
    GH_GIT_MODIFIES_INDEX = 2,     /* or to the index, beyond `staged_pathspecs`. */
    GH_GIT_REPLACES_STAGED = 4,    /* It may discard the staged version of a file. */
    GH_GIT_UNSTAGES = 8,           /* Staged changes may remain only in the work tree. */
    GH_GIT_INTENDS_TO_ADD = 16,    /* `git add -N`. */
    GH_GIT_CLEARS_SKIP_WORKTREE = 32,
    GH_GIT_CREATES_COMMIT = 64,
    GH_GIT_COMMITS_INDEX = 128, /* The new commit has all staged changes. */
    GH_GIT_ADDS_STASH = 256,
    GH_GIT_REMOVES_STASH = 512,
    GH_GIT_CREATES_REPOSITORY = 1024,
    GH_GIT_INCLUDES_UNTRACKED = 2048, /* Its pathspecs cover untracked files too. */
    GH_GIT_RARELY_FAILS = 4096,
    GH_GIT_INCLUDES_IGNORED = 8192 /* Its `staged_pathspecs` cover ignored files too. */
};

/* What one git command would do to the index, the stash and the config, after alias expansion. */
typedef struct gh_git_change {
    uint32_t size;
    uint32_t flags;
    gh_str directory;         /* Pathspecs are relative to it. Empty if not known. */
    gh_strs staged_pathspecs; /* What it stages. ":/" is the whole work tree. */
    gh_strs saved_pathspecs;  /* The edits that it commits or stashes. */
    gh_str applied_stash;     /* The entry that it applies and keeps: "stash@{1}". */
    gh_str setting;           /* The config value that it sets: "name=value". */
} gh_git_change;

/* What is certain about an earlier command whenever a later one starts. */
enum { GH_PRIOR_MAY_BE_SKIPPED, GH_PRIOR_HAS_RUN, GH_PRIOR_HAS_SUCCEEDED };

enum {
    GH_PATH_WRITTEN = 1, /* An earlier command may have written it. */
    GH_PATH_MOVED = 2,   /* The file that is there now has been moved away. */
    GH_PATH_COPIED = 4   /* It has been copied, and the copy outlasts the script. */
};

/* What the earlier commands of the script have done to a path when a command starts. */
typedef struct gh_path_state {
    uint32_t size;
    uint32_t flags;
    uint32_t changes_applied_by; /* The first to apply a patch, stash or reset, or GH_NONE. */
    uint32_t ignores_changed_by; /* The first to change a .gitignore file, or GH_NONE. */
    gh_str saved_work_tree;      /* The work tree around it, if all of its edits and untracked files
                                  * have been committed or stashed. */
} gh_path_state;

enum { GH_CONTENT_KNOWN, GH_CONTENT_MISSING, GH_CONTENT_UNKNOWN };

/* ---- Reads of files (1.2) ---- */

/* Where text ends up, after the pipes, substitutions and files that it passes through. A mask of
 * none means that a program only consumes it: `source .env`, `wc -l`, `grep -q`. */
enum {
    GH_DESTINATION_OUTPUT = 1,  /* The call's result, which the model receives. */
    GH_DESTINATION_CAPTURE = 2, /* A variable or another command's arguments. */
    GH_DESTINATION_FILE = 4,
    GH_DESTINATION_NETWORK = 8 /* Another host. */
};

enum {
    GH_READ_RECURSIVE = 1 /* `path` is a directory. `is_file_read` selects its descendants. */
};

/* A file of this machine that a shell command or a tool would read. It need not exist. */
typedef struct gh_read {
    uint32_t size;
    uint32_t flags;
    uint32_t destinations;
    uint32_t command; /* The shell command that reads, or GH_NONE. */
    gh_str path;      /* Symbolic links are not resolved. */
    gh_str object;    /* Git's name for a stored version of `path`, `HEAD~1:.env`, or empty. */
    gh_str directory; /* The directory in which git resolves `object`. */
    gh_str host;      /* For GH_DESTINATION_NETWORK. Empty if not known. */
} gh_read;

typedef struct gh_reads {
    uint32_t size;
    const gh_read* const* items; /* In order. */
    size_t count;
    gh_str error; /* Why the list is incomplete, or empty. */
} gh_reads;

/* ---- Inline code (1.2) ---- */

enum { GH_LANGUAGE_PYTHON, GH_LANGUAGE_JAVASCRIPT };

enum {
    GH_CODE_VALUE_STRING = 1, /* `string` is its whole value. Otherwise only a prefix is known. */
    GH_CODE_VALUE_ITEMS = 2   /* It is a list, tuple or object. */
};

/* An expression, evaluated as far as literals, variables, `+` and path functions determine it. */
typedef struct gh_code_value {
    uint32_t size;
    uint32_t flags;
    gh_str text;    /* As typed, without the keyword. */
    gh_str keyword; /* `cwd` in Python's `cwd=x` and in JavaScript's `{cwd: x}`. */
    gh_str string;
    gh_str qualified_name;   /* The dotted name that produced it: `tempfile.mkdtemp`. */
    gh_strs possible_values; /* Of a loop variable, if the loop is over known strings. */
    const struct gh_code_value* const* items;
    size_t item_count;
} gh_code_value;

typedef struct gh_code_call {
    uint32_t size;
    gh_str callee;         /* Without inner arguments: `Path('a').unlink()` is `Path.unlink`. */
    gh_str qualified_name; /* With imports and variables resolved: `pathlib.Path.unlink`. */
    gh_str text;           /* What stands between the parentheses. */
    const gh_code_value* const* arguments;
    size_t argument_count;
    const gh_code_value* receiver; /* The object that a method is called on. Never NULL. */
    gh_str shell_text; /* What `os.system`, `execSync` and the like would run. Else empty. */
} gh_code_call;

enum {
    GH_CODE_UNKNOWN = 1,   /* Part of the text is not known until run time. */
    GH_CODE_INCOMPLETE = 2 /* A whole piece of it is unknown, or is past the nesting limit. */
};

/* The code in a command's `-c`, `-e`, `-p` and `-r` values, or else on its standard input. */
typedef struct gh_code {
    uint32_t size;
    uint32_t flags;
    const gh_code_call* const* calls; /* In evaluation order, ignoring control flow. */
    size_t call_count;
    gh_strs imports; /* Without `node:`. `require` and `import()` are listed only here. */
} gh_code;

/* ---- Secrets (1.2) ---- */

/* Where secrets overlap, the earliest kind names the result. Later versions may add kinds. */
enum {
    GH_SECRET_PRIVATE_KEY,
    GH_SECRET_KNOWN_VALUE,  /* One of this machine's own values. Its name is the variable's. */
    GH_SECRET_TOKEN,        /* It has a service's format. */
    GH_SECRET_URL_PASSWORD, /* A credential in a URL. */
    GH_SECRET_ASSIGNMENT,   /* A random value of a secret's name, header or option. */
    GH_SECRET_FRAGMENT      /* Random text beside a truncation notice. */
};

/* Which literal values are secrets, besides what is recognized by its format or context. */
enum {
    GH_VALUES_NONE,
    GH_VALUES_MACHINE, /* Those in the project's .env files, the environment and credential files.
                        */
    GH_VALUES_CREDENTIAL_FILE /* Those, and the text's own: it is the content of such a file. */
};

typedef struct gh_secret {
    size_t begin, end; /* Byte offsets in the text. */
    uint32_t kind;
    gh_str name; /* The NAME of `[redacted:NAME]`: letters, digits, `_`, `-` and `.`. */
} gh_secret;

typedef struct gh_secrets {
    const gh_secret* items; /* Sorted and disjoint. */
    size_t count;
} gh_secrets;

/* ---- Findings ---- */

/* From mildest to strictest. 0 is only logged. GH_ALLOW is heeded from `shellgate` alone. */
enum { GH_REMIND = 1, GH_ALLOW, GH_ASK, GH_HOLD, GH_REFUSE };

enum {
    GH_FINDING_IRREVERSIBLE = 1,  /* A hold too grave for a prompt that takes Enter as Yes. */
    GH_FINDING_ONCE = 2,          /* A reminder that is sent once for each rule and session. */
    GH_FINDING_PASS_IF_SAVED = 4, /* 1.1: a hold that is dropped once all its stakes are saved. */
    /* 1.2: a hold that is fully measured, and whose command is fully reversed by restoring its
     * stakes. `hold.recoverable: "save"` treats it as GH_FINDING_PASS_IF_SAVED. */
    GH_FINDING_RECOVERABLE = 8,
    /* 1.2: a hold that counts only if settings lift the plugin's earlier holds of its command. */
    GH_FINDING_FALLBACK = 16
};

/* 1.1 */
enum {
    GH_STAKE_PATH,       /* The file, link or whole directory at `path`. */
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
    /* 1.2: all that a hold protects, which `hold.except` matches: files and directories, branches
     * by their short names, and targets such as a cluster or host. Leave all three empty unless
     * together they are complete. */
    gh_strs affected_paths, affected_branches, affected_targets;
    gh_str passing_setting; /* 1.2: the setting that would let this call pass, shown on a hold. */
} gh_finding;

/* ---- Declaring ---- */

typedef struct gh_places {
    uint32_t size;
    gh_str home;    /* Empty if the user has none, as the next three may then be. */
    gh_str config;  /* gatehouse's directory under $XDG_CONFIG_HOME, */
    gh_str state;   /* $XDG_STATE_HOME */
    gh_str cache;   /* and $XDG_CACHE_HOME. */
    gh_str prefix;  /* Where gatehouse is installed. */
    gh_str rules;   /* The rule files that come with it. */
    gh_str managed; /* 1.2: the directory of the managed layer, which need not exist. */
} gh_places;

/* What one config file says under this plugin's name. */
typedef struct gh_layer {
    uint32_t size;
    uint32_t trusted; /* Non-zero for the user's own files. For the others, see `ask_trust`. */
    const gh_value* value;
    gh_str file;
    gh_str folder; /* The repository directory, or the home directory, that the file configures. */
    gh_str preset; /* The preset's name, if `file` imports this layer. */
    uint32_t managed; /* 1.2: non-zero for the managed layer and what it extends. It is trusted. */
} gh_layer;

/* 1.2: a directory that is laid out as `.gatehouse/` is. It need not exist. */
typedef struct gh_config_directory {
    uint32_t size;
    uint32_t managed;
    gh_str path;
    gh_str repository; /* The directory for `ask_file_trust`. Empty if it needs no trust. */
} gh_config_directory;

/* Events. A check takes a mask of them. */
enum {
    GH_BEFORE_SHELL = 1,
    GH_BEFORE_EDIT = 2, /* A tool that writes files. */
    GH_BEFORE_OTHER_TOOL = 4,
    GH_AFTER_SHELL = 8,
    GH_AFTER_EDIT = 16,
    GH_START = 32,            /* A session or subagent starts. */
    GH_SETTINGS_CHANGED = 64, /* The client is about to take up a changed settings file. */
    GH_SCAN = 128,            /* `gatehouse scan`: every matching line is reported. */
    /* 1.2 */
    GH_AFTER_OTHER_TOOL = 256, /* A read, a search, an MCP tool or any other. */
    GH_AFTER_FAILURE = 512, /* Any tool, if the client reports its failure as a separate event. */
    GH_ATTACHMENT = 1024    /* A prompt carries a background task's output or a file's text. */
};

enum {
    GH_CHECK_ALWAYS = 1, /* Runs on each of its events, whether or not a pattern matches. */
    GH_CHECK_GUARDS = 2, /* Its failure refuses the call. Unread text that it matches is held. */
    GH_CHECK_LAST = 4,   /* Runs after the others, if one of them asked, held or refused. */
    /* 1.1: also runs when a write removes a file that exists, or the shell may replace one. */
    GH_CHECK_OVERWRITES = 8,
    /* 1.2: by default, a command on a remote host or in a container has no words and matches no
     * pattern. With this flag it is listed in full, and its paths are that machine's. */
    GH_CHECK_REMOTE = 16,
    /* 1.2: for a check on this machine's files. A container's command that reaches a bind mount is
     * listed with its paths translated. A script's command whose target is unknown has no words. */
    GH_CHECK_LOCAL_FILES = 32,
    /* 1.2: also runs when `find_secrets` finds one in a write's `added` (with GH_VALUES_NONE) or in
     * the tool's output (with GH_VALUES_MACHINE). */
    GH_CHECK_SECRETS = 64,
    /* 1.2: its GH_STREAM_PATHS patterns are searched, not in the writes, but in the targets of `<`
     * and the paths and globs of a tool that reads. For operands, watch GH_STREAM_COMMANDS too. */
    GH_CHECK_READS = 128
};

typedef struct gh_check {
    uint32_t size;
    uint32_t events;
    uint32_t flags;
} gh_check;

/* What a pattern is searched in, one line at a time. */
enum {
    GH_STREAM_COMMANDS, /* Each command's words joined by spaces, the first without its directory.
                         */
    GH_STREAM_PATHS,    /* Each write's `real_path`, and its `path` if that differs. */
    GH_STREAM_ADDED,    /* Each write's `added`. */
    GH_STREAM_TOOL,     /* The tool's name. */
    GH_STREAM_OWN,      /* Only text that the check passes to `scan` or `find`. */
    GH_STREAM_OUTPUT    /* 1.2: `gh_output.text`. Only a pattern's first matching line is given. */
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
    /* 1.2: with no `pattern` they are shell commands, and a match is a finding for rule `name`. */
    gh_strs should_match, should_pass;
} gh_rule;

typedef struct gh_declare gh_declare;
struct gh_declare {
    uint32_t size;
    const gh_places* places;
    const gh_value* options;       /* The winning layer's value. Never NULL. */
    const gh_layer* const* layers; /* Nearest first. */
    size_t layer_count;
    gh_strs rule_folders; /* The directories that may hold edit rules, nearest first. */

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

    /* 1.2: parses one YAML document. Returns NULL and fills `error` if `text` does not parse. */
    const gh_value* (*parse_yaml)(gh_declare*, gh_str text, gh_parse_error* error);
    /* 1.2: `ask_trust` for a `file` that is not a layer, in the repository `directory`. */
    uint32_t (*ask_file_trust)(gh_declare*, gh_str file, gh_str directory, gh_str what);

    /* 1.2: adds GH_STREAM_COMMANDS patterns, which take the check's next numbers, for the commands
     * that may have effects in `scope`. For redirections, watch GH_STREAM_PATHS too. */
    void (*watch_effects)(gh_declare*, uint32_t check, uint32_t scope);

    /* 1.2: the repositories', the user's and the managed ones, and all that they extend. Nearest
     * first. */
    const gh_config_directory* const* config_directories;
    size_t config_directory_count;
    /* 1.2: a plugin that the managed layer configures is declared a second time, with only that
     * layer, and the checks of both declarations run. Non-zero in that declaration. */
    uint32_t managed_only;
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

/* 1.2: who made a file's unsaved changes. GH_AUTHOR_USER also stands for an unknown author. */
enum { GH_AUTHOR_NONE, GH_AUTHOR_PROGRAM, GH_AUTHOR_AGENT, GH_AUTHOR_USER };

enum {
    GH_ORIGIN_PREDATES_SESSION = 1,  /* The session's first checkpoint had the path. */
    GH_ORIGIN_CHANGED_BY_SESSION = 2 /* The session's calls made all of its unsaved changes. */
};

typedef struct gh_origin {
    uint32_t author;
    uint32_t flags;
} gh_origin;

/* 1.2: what the model is about to receive, on a GH_AFTER_* or GH_ATTACHMENT event. */
typedef struct gh_output {
    uint32_t size;
    /* The result's strings, joined by newlines, without images. A member of structured data has the
     * form `"name": "value"`. It may hold any bytes. */
    gh_str text;
    /* For a check with GH_CHECK_SECRETS: what `find_secrets` finds in `text`, and the parts of
     * secrets that two strings share or that the client has cut off. */
    gh_secrets secrets;
} gh_output;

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

    /* 1.2: as in `gh_declare`. The first call loads the parser's library. */
    const gh_value* (*parse_yaml)(gh_call*, gh_str text, gh_parse_error* error);
    /* 1.2: the rule whose sample `gatehouse rules test` is evaluating; otherwise empty. The check
     * should then apply only that rule, and read no local file or inherited variable. */
    gh_str tested_rule;

    /* 1.2. Nothing is executed. A `gh_script` is this call's or one from `read_shell`, and commands
     * are given by their index in it. Predictions share 5 seconds for each event. */

    /* The effects of the first `command_count` commands; GH_NONE: all. Never NULL. */
    const gh_effects* (*predict_effects)(gh_call*, const gh_script*, uint32_t command_count);
    /* NULL if the command is not git, or changes nothing that `gh_git_change` describes. */
    const gh_git_change* (*predict_git_change)(gh_call*, const gh_script*, uint32_t command);
    /* Returns a GH_PRIOR_* value. */
    uint32_t (*get_prior_status)(gh_call*, const gh_script*, uint32_t earlier, uint32_t later);
    /* The values of an unknown word, such as `$(ls)` or `{}`, from the files as they are now. They
     * may be a superset. Returns 0 if they cannot be predicted. */
    uint32_t (*predict_word)(gh_call*, const gh_script*, uint32_t command, const gh_word*,
                             gh_strs* values);
    /* These two describe `path` when a command of `script` starts, or with GH_NONE after the whole
     * call, of any tool. The first is never NULL. The second returns a GH_CONTENT_* value; with
     * GH_CONTENT_UNKNOWN, `text` is what is known of the content. An edit yields LF line ends. */
    const gh_path_state* (*predict_path_state)(gh_call*, uint32_t command, gh_str path);
    uint32_t (*predict_content)(gh_call*, uint32_t command, gh_str path, gh_str* text);
    /* Reads a command's inline code in a GH_LANGUAGE_*, or with GH_NONE in its program's language.
     * NULL if there is no such command or language. */
    const gh_code* (*read_code)(gh_call*, const gh_script*, uint32_t command, uint32_t language);

    /* 1.2: what the checkpoints record about each of `paths`. NULL if they cannot be read. */
    const gh_origin* (*read_origins)(gh_call*, gh_strs paths);
    /* 1.2: non-zero if `id` is the `gatehouse undo` id of a loss that this session caused. */
    uint32_t (*is_session_loss)(gh_call*, gh_str id);

    /* 1.2: never NULL. Its text is empty on an event that has no output. */
    const gh_output* output;
    /* 1.2: puts `[redacted:NAME]` in place of the bytes `begin` to `end` of `output->text`. If the
     * client cannot replace this output, the user is told. Heeded from bundled plugins only. */
    void (*redact_output)(gh_call*, size_t begin, size_t end, gh_str name);

    /* 1.2: runs the host's secret detector on `text`, which may be any bytes, in linear time.
     * `values` is a GH_VALUES_* value. Names that the user has disabled are omitted. */
    gh_secrets (*find_secrets)(gh_call*, gh_str text, uint32_t values);

    /* 1.2: the files that the call would read, for any tool. Never NULL. The next two take an index
     * into this list as `read`. */
    const gh_reads* (*predict_reads)(gh_call*);
    /* Non-zero unless the read skips the file at `path`, as hidden, ignored or excluded. */
    uint32_t (*is_file_read)(gh_call*, uint32_t read, gh_str path);
    /* The part of `content`, the text of the file at `path`, that reaches one GH_DESTINATION_*
     * through filters such as `grep` and `cut`. A filter that cannot be simulated, or that encodes
     * its input, is taken to pass all of it. */
    gh_str (*predict_read_text)(gh_call*, uint32_t read, uint32_t destination, gh_str path,
                                gh_str content);
    /* The GH_DESTINATION_* mask of the standard output of a command of `script`. */
    uint32_t (*predict_destinations)(gh_call*, uint32_t command);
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
