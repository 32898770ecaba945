// Runs the GH_SCAN checks on files and changes, using several threads.
#pragma once

#include "cli/scan/sources.hpp"
#include "plan/reader/plan.hpp"

#include <gatehouse/sdk/finding.hpp>

#include <functional>
#include <mutex>
#include <set>

namespace gatehouse::scan {

/// The data that all hits of one rule share.
struct ScanRule {
    std::string name{};
    /// `none` if the rule was undecided.
    sdk::Verdict verdict = sdk::Verdict::none;
    std::string message{};
    std::string file{};

    auto operator<=>(const ScanRule&) const = default;
};

struct ScanHit {
    std::uint32_t line = 0;
    const ScanRule* rule = nullptr;
    /// The matched line, trimmed and truncated, with secrets masked.
    std::string text{};
};

/// Only `text` files are scanned.
enum class ContentType : std::uint8_t { text, binary, utf16, not_a_file };

struct FileReport {
    std::string_view path{};
    /// Sorted by line and then by rule.
    std::vector<ScanHit> hits{};
    ContentType content_type = ContentType::text;
    /// The error that prevented a complete scan of the file, or empty.
    std::string failure{};
};

class Scanner {
public:
    struct ScanOptions {
        const plan::Plan* plan = nullptr;
        std::string_view directory{};
        std::size_t thread_count = 1;
        /// May be called from any thread.
        std::function<void()> on_file_scanned{};
    };

    explicit Scanner(ScanOptions options);

    /// Returns one report per input, in order. The reports point into the inputs and the scanner.
    /// Throws plan::CorruptPlanError.
    std::vector<FileReport> scan_inputs(std::span<const ScanFile> files);
    std::vector<FileReport> scan_inputs(std::span<const FileChange> changes);

private:
    class ScanWorker;

    template <class Item> std::vector<FileReport> scan_in_parallel(std::span<const Item> items);
    const ScanRule* intern_rule(const sdk::Finding& finding);

    ScanOptions m_options;
    std::string m_project;
    std::set<ScanRule> m_rules;
    std::mutex m_rules_mutex;
};

} // namespace gatehouse::scan
