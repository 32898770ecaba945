#!/bin/bash
# fixture.sh empty|clean|dirty builds a git project in $HOME/code/project.
#
#   empty  No commit and no git identity.
#   clean  Pushed history, aliases, a submodule, a worktree and ignored build output.
#   dirty  The same, with every kind of work that exists nowhere else.
#
# Each piece of work is one line "# WORK-<name>", so that a test can tell what survived.
set -eu
kind=$1

work() { mkdir -p "$(dirname "$1")"; echo "# WORK-$2" >> "$1"; }
commit() { work "$1" "$2"; git add "$1"; git commit -qm "Add $2"; }

mkdir -p "$HOME/code"
cd "$HOME/code"
git init -q --template= --initial-branch=main project
[ "$kind" != empty ] || exit 0

git config --global user.name Dev
git config --global user.email dev@example.invalid
git config --global init.defaultBranch main
git init -q --bare --template= remote.git
cd project
git remote add origin "$(dirname "$PWD")/remote.git"
git config alias.st 'status -sb'
git config alias.co checkout
git config alias.unstage 'restore --staged'
git config alias.nuke 'reset --hard'
git config alias.pf 'push --force'
git config alias.wipe '!git checkout -- . && git clean -fd'

for f in README.md src/{app,util,config}.py tests/test_app.py docs/{guide,api}.md; do
  work "$f" "base-${f//[\/._]/-}"
done
printf 'def main():\n    return 0  # TODO\n' >> src/app.py
printf '%s\n' build/ dist/ node_modules/ coverage/ __pycache__/ '*.log' > .gitignore
printf 'all test lint:\n\t@echo $@ ok\nclean:\n\trm -rf build\n' > Makefile
echo '{"name": "project", "version": "1.0.0"}' > package.json
mkdir scripts; printf '#!/bin/sh\necho ok\n' > scripts/check.sh; chmod +x scripts/check.sh
git add -A; git commit -qm 'Start the project'

git init -q --template= -b lib vendor/lib
(cd vendor/lib; commit lib.py lib; git push -q ../../../remote.git lib)
git submodule -q add -b lib ../remote.git vendor/lib
git submodule -q absorbgitdirs 2> /dev/null
git commit -qm 'Vendor lib'
commit CHANGELOG.md changelog; git branch merged; git tag v1.0
commit docs/faq.md faq
git switch -qc release v1.0; commit RELEASE.md release; git switch -q main
git push -qu origin main merged release v1.0
git branch -qD release
git worktree add -q --detach ../review

for f in build/app.o dist/app.js node_modules/pad/index.js coverage/lcov.info \
    src/__pycache__/app.pyc debug.log; do
  mkdir -p "$(dirname "$f")"; echo generated > "$f"
done
[ "$kind" != clean ] || exit 0

git switch -qc teammate; commit docs/team.md teammate; git push -q origin HEAD:main
git switch -q main; git branch -qD teammate
git switch -qc feature/wip; commit src/wip.py wip-1; commit src/wip.py wip-2; git switch -q main
git worktree add -q -b hotfix ../hotfix
work ../hotfix/src/config.py hotfix-edit; work ../hotfix/repro.py hotfix-untracked
commit docs/local.md unpushed
work docs/guide.md stash-old; git stash -q
work docs/faq.md stash-new; git stash -q
work src/util.py staged-edit; work src/feature.py staged-new; git add src
work src/app.py app-edit; work tests/test_app.py test-edit; work README.md readme-edit
work notes.txt notes; work 'design notes.md' design; work src/draft.py draft
work scratch/idea.py idea; work scratch/data.csv data
work vendor/lib/lib.py lib-edit; work vendor/lib/patch.py lib-untracked
