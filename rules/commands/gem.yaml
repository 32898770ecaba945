# RubyGems, and the registries of other languages.
without: [-h, --dry-run, "--host|--source|-s=http://localhost:*|http://127.0.0.1:*"]
safeVerbs: list|run|help|build|test|install
takesOperands: true
rules:
  - name: publish
    program: gem
    subcommand: push|yank
    reason: Publishes a gem, or withdraws a published version.
    impact: affect {operands}
    shouldMatch: [gem push shop-1.0.gem, gem yank shop -v 1.0]
    shouldPass: [gem build shop.gemspec, "gem push a.gem --host http://localhost:9292"]
  - name: change-owners
    program: gem
    subcommand: owner
    with: [--add|-a|--remove|-r]
    reason: Changes who may publish a gem.
    shouldMatch: [gem owner shop -a eve@a.example]
    shouldPass: [gem owner shop]
  - name: nuget-publish
    program: dotnet
    subcommand: nuget push|delete
    without: ["--source|-s=/*|./*|../*"]
    reason: Publishes a NuGet package, or unlists one.
    shouldMatch: [dotnet nuget push a.nupkg -s nuget.org]
    shouldPass: [dotnet publish, dotnet nuget push a.nupkg -s ./feed]
  - name: other-publish
    program: [mix, dart, flutter, pod]
    subcommand: [hex.publish|hex.retire, hex.owner add|remove|transfer, pub publish, trunk push|delete|deprecate]
    without: [-n]
    reason: Publishes a package, or changes a published one.
    shouldMatch: [mix hex.publish, dart pub publish, pod trunk push]
    shouldPass: [dart pub publish --dry-run, mix test]
  - name: maven-deploy
    program: [mvn, mvnw]
    subcommand: "** deploy|release:perform"
    valueOptions: [-P, -D, -f, -pl, -T]
    reason: Publishes artifacts to a remote repository.
    shouldMatch: [mvn clean deploy, ./mvnw -P release deploy]
    shouldPass: [mvn clean install]
  - name: gradle-publish
    program: [gradle, gradlew]
    subcommand: ["** publish|publishPlugins|publishTo*|publishAndRelease*|publish*PublicationTo*|publish*PublicationsTo*|!*Local*",
      "** :*:publish|:publish|:*:publishTo*|!*Local*"]
    valueOptions: [--task, --exclude-task|-x, --project-dir|-p, -P, -D, --group, --groups, --tests, --configuration]
    without: [-m]
    reason: Publishes artifacts to a remote repository.
    shouldMatch: [./gradlew --no-daemon publish]
    shouldPass: [./gradlew publishToMavenLocal, ./gradlew $TASK, gradle publish --dry-run]
  - name: registry-upload
    program: [luarocks, conan, anaconda, cabal, stack, choco, nuget, ansible-galaxy, sbt, lein]
    subcommand: [upload|push|publish|publishSigned|deploy, collection publish]
    reason: Publishes a package to a registry.
    shouldMatch: [luarocks upload shop-1.0.rockspec, nuget push a.nupkg, sbt publish]
    shouldPass: [sbt publishLocal, cabal build]
  - name: goreleaser
    program: goreleaser
    valueOptions: [--config|-f, --timeout, --parallelism|-p, --release-notes]
    withoutOperands: "*|!release|!publish"
    without: [--version|-v, --snapshot, --skip=*publish*, --skip-publish]
    reason: Publishes a release and its artifacts.
    shouldMatch: [goreleaser release --clean]
    shouldPass: [goreleaser release --snapshot --clean, goreleaser check]
  - name: rake-release
    program: rake
    subcommand: release
    without: [-n]
    reason: Tags a release and publishes its gem.
    shouldMatch: [rake release]
    shouldPass: [rake build, rake $TASK]
