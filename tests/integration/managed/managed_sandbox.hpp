#pragma once

#include "support/sandbox.hpp"

namespace gatehouse::test {

inline constexpr const char* k_managed_config = "/etc/gatehouse/config.json";
inline constexpr const char* k_user_config = "~/.config/gatehouse/config.json";
inline constexpr const char* k_project_config = ".gatehouse/config.json";
inline constexpr const char* k_heron_rule = "---\npattern: heron\n---\nNo herons.\n";

/// A sandbox in which /etc is an overlay, in a mount namespace that only this process and its
/// children see. Whatever a test writes below /etc is stored in the sandbox.
class ManagedSandbox : public Sandbox {
public:
    explicit ManagedSandbox(FixtureKind fixture = FixtureKind::empty);
    ManagedSandbox(const ManagedSandbox&) = delete;
    ManagedSandbox& operator=(const ManagedSandbox&) = delete;
    ~ManagedSandbox();

    /// Returns false, and says that the test is skipped, if the system cannot provide the overlay.
    /// A test must then return at once.
    [[nodiscard]] bool mount_overlay();

    /// Returns the warnings of `gatehouse config`, each as "FILE: message".
    std::vector<std::string> list_warnings() const;
    /// Returns true if one warning names both `file` and `managed_file`.
    bool has_conflict_warning(std::string_view file, std::string_view managed_file) const;

private:
    bool m_is_mounted = false;
};

/// Returns a config.json with `members` in its `plugins` object.
std::string make_plugins_config(std::string_view members);

} // namespace gatehouse::test
