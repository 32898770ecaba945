#include "policy/option_table.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shellgate::policy {
namespace {

// One line per command, with options in kit::OptionGrammar notation. One string needs no
// relocations when the plugin is loaded. The traits:
//   +complete     An unlisted option takes no separate value.
//   +abbreviated  A long option may be abbreviated to a prefix.
//   +single-dash  `-name` is a long option, not a cluster.
//   +leading      The first operand ends the options.
//   +scoped       The program's own options are not valid after its subcommand.
constexpr std::string_view k_option_table =
    "\ngit: +scoped +complete +abbreviated C= c= config-env= git-dir= work-tree= namespace= "
    "attr-source= p|paginate P|no-pager"
    "\ngit add: +complete f|force A|all u|update n|dry-run p|patch e|edit U|unified= chmod= "
    "pathspec-from-file="
    "\ngit branch: +complete d|delete D f|force m|move M c|copy C r|remotes a|all l|list t|track? "
    "u|set-upstream-to= delete-merged= contains= no-contains= merged= no-merged= sort= points-at= "
    "format="
    "\ngit checkout: +complete f|force b= B= orphan= p|patch m|merge t|track? conflict= "
    "pathspec-from-file="
    "\ngit clean: +complete f|force n|dry-run i|interactive q|quiet e|exclude="
    "\ngit commit: +complete n|no-verify no-post-rewrite amend a|all s|signoff e|edit m|message= "
    "F|file= c|reedit-message= C|reuse-message= t|template= author= date= fixup= squash= trailer= "
    "cleanup= U|unified= pathspec-from-file= S|gpg-sign? u|untracked-files?"
    "\ngit config: +complete l|list get no-get no-list e|edit global system unset f|file= blob= "
    "t|type= default= comment= value= url="
    "\ngit fetch: +complete f|force p|prune P|prune-tags u|update-head-ok t|tags upload-pack= "
    "refmap= j|jobs= depth= deepen= shallow-since= shallow-exclude= o|server-option= filter= "
    "negotiation-tip="
    "\ngit merge: +complete no-verify m|message= F|file= s|strategy= X|strategy-option= cleanup= "
    "into-name= S|gpg-sign?"
    "\ngit pull: +complete f|force p|prune no-verify r|rebase? upload-pack= refmap= s|strategy= "
    "X|strategy-option= cleanup= depth= deepen= shallow-since= shallow-exclude= o|server-option= "
    "negotiation-tip= j|jobs? S|gpg-sign?"
    "\ngit push: +complete f|force force-with-lease? force-if-includes d|delete mirror prune all "
    "tags no-verify n|dry-run u|set-upstream repo= exec|receive-pack= o|push-option= "
    "recurse-submodules="
    "\ngit rebase: +complete i|interactive no-verify onto= x|exec= s|strategy= X|strategy-option= "
    "C= empty= whitespace= S|gpg-sign? r|rebase-merges?"
    "\ngit remote: +complete d|delete p|prune mirror? t|track= m|master="
    "\ngit reset: +complete hard soft mixed merge keep p|patch pathspec-from-file="
    "\ngit restore: +complete S|staged no-staged W|worktree s|source= conflict= U|unified= "
    "pathspec-from-file="
    "\ngit stash: +complete a|all u|include-untracked m|message= pathspec-from-file="
    "\ngit switch: +complete f|force discard-changes d|detach c|create= C|force-create= orphan= "
    "conflict= t|track?"
    "\ngit tag: +complete d|delete f|force a|annotate s|sign l|list n? m|message= F|file= "
    "u|local-user= trailer= cleanup= contains= no-contains= merged= no-merged= sort= points-at= "
    "format="
    "\ngh: R|repo= hostname="
    "\ngh auth: t|show-token h|hostname="
    "\ngh config: h|host="
    "\nkubectl: n|namespace= context= kubeconfig= cluster= user= as= as-group= s|server= token= "
    "request-timeout= v= o|output= l|selector= f|filename= c|container= A|all-namespaces all force "
    "insecure-skip-tls-verify"
    "\nkubectl logs: f|follow p|previous"
    "\nhelm: n|namespace= kube-context= kubeconfig= f|values= set= version= o|output= debug wait"
    "\nhelmfile: b|helm-binary= k|kustomize-binary= f|file= e|environment= l|selector= "
    "n|namespace= kube-context= q|quiet debug"
    "\nansible-inventory: +abbreviated output= vault-pass-file|vault-password-file= vault-id= "
    "i|inventory= l|limit= list"
    "\nansible-lint: +abbreviated write|fix? generate-ignore sarif-file= r|rules-dir= f|format= "
    "x|skip-list= t|tags= w|warn-list= c|config-file= i|ignore-file="
    "\ndocker: H|host= context= config= log-level= D|debug"
    "\nterraform: +single-dash +complete var= var-file= target= replace= state= out="
    "\ntofu: +single-dash +complete var= var-file= target= replace= state= out="
    "\nnpm: g|global f|force s|silent y|yes dry-run workspaces w|workspace= C|prefix= registry= "
    "tag= loglevel="
    "\nmake: +abbreviated C|directory= f|makefile|file= I|include-dir= o|old-file= W|what-if= "
    "B|always-make k|keep-going n|just-print|dry-run s|quiet|silent i|ignore-errors"
    "\nrm: +complete +abbreviated r|R|recursive f|force d|dir v|verbose no-preserve-root"
    "\nfind: +single-dash name= iname= path= ipath= regex= type= printf="
    "\nsort: +complete +abbreviated o|output= compress-program= c|check? k|key= t|field-separator= "
    "S|buffer-size= T|temporary-directory="
    "\ntree: +complete o="
    "\nfile: +complete +abbreviated C|compile m|magic-file= f|files-from= F|separator= e|exclude= "
    "P|parameter="
    "\nless: +complete +abbreviated o|log-file= O|LOG-FILE= k|lesskey-file= lesskey-src= "
    "lesskey-content= p|pattern= P|prompt= t|tag= T|tag-file="
    "\nrg: +complete e|regexp= f|file= g|glob= r|replace= t|type= T|type-not= pre= hostname-bin="
    "\nyq: +complete +abbreviated i|inplace|in-place s|split-exp= split-exp-file= "
    "o|output-format= p|input-format= I|indent= f|front-matter="
    "\nbase64: +complete o|output= w|wrap= i"
    "\nsudo: +leading +complete u|user= g|group= h|host= p|prompt= C|close-from= D|chdir= "
    "R|chroot= T|command-timeout= U|other-user= r|role= t|type= i|login s|shell"
    "\nenv: +leading +complete i|ignore-environment u|unset= C|chdir= S|split-string= a|argv0="
    "\nxargs: +leading +complete a|arg-file= d|delimiter= E= I= L= n|max-args= P|max-procs= "
    "s|max-chars="
    "\nsh: +leading +complete o="
    "\nbash: +leading +complete o= O= rcfile= init-file="
    "\npython: +leading +complete c= m= W= X="
    "\npython3: +leading +complete c= m= W= X="
    "\nnode: +leading e|eval= p|print= r|require="
    "\n";

} // namespace

OptionTable::OptionTable(std::string_view command) {
    const std::string header = kit::concat('\n', command, ": ");
    if (const std::size_t offset = k_option_table.find(header); offset != std::string_view::npos) {
        std::string_view remainder = k_option_table.substr(offset + header.size());
        m_entries = kit::take_line(remainder);
    }
}

std::optional<OptionDefinition> OptionTable::find_option(std::string_view alias,
                                                         bool allows_prefix) const {
    std::optional<OptionDefinition> abbreviated;
    for (std::string_view entries = m_entries; !entries.empty();) {
        std::string_view aliases = kit::take_field(entries, ' ');
        Arity arity = Arity::no_value;
        if (aliases.ends_with('=') || aliases.ends_with('?')) {
            arity = aliases.ends_with('=') ? Arity::required_value : Arity::attached_value;
            aliases.remove_suffix(1);
        }
        const OptionDefinition definition{aliases.substr(aliases.rfind('|') + 1), arity};
        while (!aliases.empty()) {
            const std::string_view candidate = kit::take_field(aliases, '|');
            if (candidate == alias && (!allows_prefix || candidate.size() > 1)) {
                return definition;
            }
            if (allows_prefix && !abbreviated && candidate.size() > 1 &&
                candidate.starts_with(alias)) {
                abbreviated = definition;
            }
        }
    }
    return abbreviated;
}

} // namespace gatehouse::shellgate::policy
