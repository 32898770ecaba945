# usage: cmake -DROOT=DIRECTORY -DSOURCES=FILE... -DALLOWED=DIRECTORY... -P check-includes.cmake
#
# Fails if one of SOURCES includes a header of ROOT/host that is in none of the ALLOWED directories,
# or if it is outside a platform back end and uses a header or identifier that is not portable.
cmake_minimum_required(VERSION 4.4)

set(back_end_pattern "^(host|sdk/kit)/platform/(linux/|posix/darwin\\.cpp)")
# What only Linux or glibc has, or what macOS lacks. Each item is a regular expression.
set(unportable_headers
    "(linux|asm|asm-generic|bits|gnu)/.*" byteswap elf endian error features link malloc mntent
    "sys/(auxv|epoll|eventfd|fanotify|inotify|personality|pidfd|prctl|sendfile|signalfd)"
    "sys/(statfs|syscall|sysinfo|sysmacros|timerfd|vfs|xattr)" syscall)
set(unportable_functions
    accept4 canonicalize_file_name clearenv clone close_range copy_file_range dlinfo dlmopen dup3
    "epoll_[a-z0-9]+" euidaccess eventfd execvpe _Fork "(posix_)?(fadvise|fallocate)" fdatasync
    "f?statfs" get_current_dir_name get_nprocs getauxval getdents64 getrandom gettid
    "inotify_[a-z0-9_]+" malloc_trim mallopt memfd_create mempcpy memrchr mremap openat2
    "pidfd_[a-z_]+" pipe2 ppoll prctl prlimit rawmemchr renameat2 "sched_[gs]etaffinity"
    secure_getenv sendfile setns signalfd sigtimedwait sigwaitinfo statx strchrnul sync_file_range
    syncfs syscall "timerfd_[a-z]+" unshare "[a-z_]+_np" "[fl]?(get|set|list|remove)xattr")
set(unportable_names
    AT_EMPTY_PATH AT_EXECFN "CLOCK_(BOOTTIME|[A-Z]+_COARSE)" "CLONE_(VM|VFORK|NEW[A-Z]+)"
    "Elf(W|32_[A-Za-z]+|64_[A-Za-z]+)" "F_OFD_[A-Z]+" "F_[GS]ETPIPE_SZ" "FICLONE(RANGE)?"
    "FNM_EXTMATCH" "MADV_(NO)?HUGEPAGE" "MAP_(POPULATE|HUGETLB|STACK)" "MFD_[A-Z_]+"
    "O_(DIRECT|NOATIME|PATH|TMPFILE)" "PR_[GS]ET_[A-Z_]+" "RENAME_(EXCHANGE|NOREPLACE)"
    environ RTLD_DEEPBIND SO_PEERCRED "SOCK_(CLOEXEC|NONBLOCK)" "STATX_[A-Z_]+" "SYS_[a-z0-9_]+"
    TEMP_FAILURE_RETRY "program_invocation_[a-z_]+" "st_[acm]tim" ucred)
list(TRANSFORM unportable_headers APPEND "\\.h")
list(TRANSFORM unportable_functions APPEND "\\(")
list(TRANSFORM unportable_names PREPEND "[.>]?")
list(TRANSFORM unportable_names APPEND "\\(?")

function(report_unportable source name)
    message(SEND_ERROR "${source} uses ${name}, which is not portable: "
        "move the code to host/platform/linux or sdk/kit/platform/linux")
endfunction()

# Reports each of `items` that wholly matches one of `patterns`.
function(report_matches source items patterns)
    foreach(pattern IN LISTS patterns)
        set(matches "${items}")
        list(FILTER matches INCLUDE REGEX "^${pattern}$")
        foreach(match IN LISTS matches)
            string(REGEX MATCH "[^.>(][^(]*" name "${match}")
            report_unportable(${source} ${name})
        endforeach()
    endforeach()
endfunction()

function(check_portability source includes)
    report_matches(${source} "${includes}" "${unportable_headers}")
    file(READ ${source} text)
    # Analysed commands may name /proc too, so only a path that is opened or built counts.
    if(text MATCHES "(concat|open[a-z_]*|read[a-z_]*|join_path|_status)\\([ \n]*\"/proc[/\"]")
        report_unportable(${source} /proc)
    endif()
    # Comments and literals may mention anything. The result is a list of the other tokens.
    string(REGEX REPLACE "//[^\n]*|'\\\\?.'|\"[^\"\\\\\n]*(\\\\.[^\"\\\\\n]*)*\"" " " text "${text}")
    string(REGEX MATCHALL "[.>]?[A-Za-z0-9_]+\\(?" tokens "${text}")
    list(REMOVE_DUPLICATES tokens)
    report_matches(${source} "${tokens}" "${unportable_functions};${unportable_names}")
endfunction()

list(JOIN ALLOWED "|" allowed_pattern)
list(JOIN ALLOWED ", " allowed_text)
foreach(source IN LISTS SOURCES)
    file(STRINGS ${source} includes REGEX "^ *# *include")
    list(TRANSFORM includes REPLACE "^[^<\"]*[<\"]([^>\"]*).*" "\\1")
    foreach(header IN LISTS includes)
        if(header MATCHES "\\.\\./")
            message(SEND_ERROR "${source} includes ${header}: name it from its include directory")
        elseif(EXISTS ${ROOT}/host/${header} AND NOT header MATCHES "^(${allowed_pattern})/")
            message(SEND_ERROR "${source} includes ${header}, but may use only: ${allowed_text}")
        endif()
    endforeach()
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${ROOT} OUTPUT_VARIABLE relative_path)
    if(NOT relative_path MATCHES "${back_end_pattern}")
        check_portability(${source} "${includes}")
    endif()
endforeach()
