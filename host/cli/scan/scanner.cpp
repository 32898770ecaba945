#include "cli/scan/scanner.hpp"

#include "engine/dispatcher.hpp"
#include "secrets/secrets.hpp"

#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>

namespace gatehouse::scan {
namespace {

/// Small enough that a block stays in the CPU cache while it is scanned.
constexpr std::size_t k_scan_block_size = 256UZ * 1024;
constexpr std::size_t k_max_scan_line_length = 64 * kit::k_mebibyte;
/// As in git, a file is binary if a prefix of this size contains a NUL byte.
constexpr std::size_t k_binary_probe_size = 8000;
constexpr std::size_t k_max_excerpt_length = 200;

bool is_regular_file(std::string_view path) {
    const auto status = kit::get_link_status(path);
    return status && S_ISREG(status->st_mode);
}

bool is_binary_content(std::string_view prefix) {
    return prefix.substr(0, k_binary_probe_size).contains('\0');
}

/// Distinguishes UTF-16 from other binary content, because users expect it to be scanned as text.
ContentType classify_binary_content(std::string_view prefix) {
    const bool has_utf16_bom = prefix.starts_with("\xff\xfe") || prefix.starts_with("\xfe\xff");
    return has_utf16_bom ? ContentType::utf16 : ContentType::binary;
}

/// `block_secrets` are the secrets in `block`, of which `line` is a view. They cover a secret that
/// only other lines identify, such as a private key's body.
std::string format_excerpt(std::string_view line, std::string_view block,
                           std::span<const sdk::Secret> block_secrets) {
    // Mask before the final truncation, which could otherwise split a secret.
    line = kit::trim(line).substr(0, 20 * k_max_excerpt_length);
    if (line.empty()) {
        return {};
    }
    std::vector<std::string_view> ranges = secrets::find_secrets(line);
    const auto line_begin = static_cast<std::size_t>(line.data() - block.data());
    const std::size_t line_end = line_begin + line.size();
    for (auto secret = std::ranges::upper_bound(block_secrets, line_begin, {}, &sdk::Secret::end);
         secret != block_secrets.end() && secret->begin < line_end; ++secret) {
        const std::size_t begin = std::max(secret->begin, line_begin);
        ranges.push_back(block.substr(begin, std::min(secret->end, line_end) - begin));
    }
    return kit::truncate_text(secrets::mask_ranges(line, std::move(ranges)), k_max_excerpt_length);
}

/// A third-party check runs in a forked child, which would inherit the locks of other threads.
bool has_third_party_scan_check(const plan::PlanIndex& index) {
    return std::ranges::any_of(index.checks, [&](const plan::CheckRecord& check) {
        return sdk::abi::has(check.events, GH_SCAN) &&
               !index.plugins[check.plugin_index].is_bundled;
    });
}

/// Reads a file in blocks of whole lines, so that memory use is independent of the file size.
class BlockReader {
public:
    BlockReader(int descriptor, std::string& buffer)
        : m_descriptor(descriptor), m_buffer(&buffer) {}

    bool is_at_end() const { return m_is_at_end; }

    /// The result is valid until the next call. A block of a binary file may end within a line.
    kit::Result<std::string_view> read_block() {
        m_filled_size -= m_consumed_size;
        std::char_traits<char>::move(m_buffer->data(), m_buffer->data() + m_consumed_size,
                                     m_filled_size);
        while (true) {
            if (!fill_buffer()) {
                return kit::make_errno_error();
            }
            const std::string_view text(m_buffer->data(), m_filled_size);
            m_consumed_size = m_is_at_end ? m_filled_size : kit::find_last_byte(text, '\n') + 1;
            m_consumed_size =
                m_consumed_size == 0 && is_binary_content(text) ? m_filled_size : m_consumed_size;
            if (m_is_at_end || m_consumed_size > 0) {
                return text.substr(0, m_consumed_size);
            }
            if (m_filled_size >= k_max_scan_line_length) {
                return kit::make_error(std::errc::value_too_large, "a line is over the limit of ",
                                       k_max_scan_line_length / kit::k_mebibyte, " MiB");
            }
            m_buffer->resize(2 * m_filled_size);
        }
    }

private:
    bool fill_buffer() {
        while (!m_is_at_end && m_filled_size < m_buffer->size()) {
            const ssize_t count = kit::read_some_bytes(
                m_descriptor, m_buffer->data() + m_filled_size, m_buffer->size() - m_filled_size);
            if (count < 0) {
                return false;
            }
            m_filled_size += static_cast<std::size_t>(count);
            m_is_at_end = count == 0;
        }
        return true;
    }

    int m_descriptor;
    std::string* m_buffer;
    /// The number of bytes in the buffer, and how many of those `read_block` has returned.
    std::size_t m_filled_size = 0;
    std::size_t m_consumed_size = 0;
    bool m_is_at_end = false;
};

} // namespace

/// The per-thread state of a scan.
class Scanner::ScanWorker {
public:
    explicit ScanWorker(Scanner& scanner)
        : m_scanner(&scanner), m_dispatcher(*scanner.m_options.plan),
          m_secret_search(*scanner.m_options.plan),
          m_event{.phase = HookPhase::scan,
                  .directory = scanner.m_options.directory,
                  .project = scanner.m_project} {}

    FileReport scan_input(const ScanFile& input) {
        FileReport report{.path = input.path};
        const kit::FileDescriptor file = kit::open_file(
            input.path, O_RDONLY | O_NOCTTY | (input.is_unverified ? O_NOFOLLOW | O_NONBLOCK : 0));
        if (const auto scanned = file ? evaluate_blocks(file, report) : kit::make_errno_error();
            !scanned) {
            if (input.is_unverified && !is_regular_file(input.path)) {
                report.content_type = ContentType::not_a_file;
            } else {
                report.failure = scanned.error().message;
            }
        }
        return report;
    }

    FileReport scan_input(const FileChange& change) {
        FileReport report{.path = change.path};
        if (change.is_binary) {
            report.content_type = classify_binary_content(kit::read_file(change.path).value_or(""));
            return report;
        }
        evaluate_text(change.added_lines, 0, report);
        for (ScanHit& hit : report.hits) {
            hit.line = change.line_numbers.at(hit.line - 1);
        }
        return report;
    }

private:
    kit::Result<> evaluate_blocks(const kit::FileDescriptor& file, FileReport& report) {
        BlockReader reader(file.get(), m_buffer);
        kit::Result<std::string_view> block = reader.read_block().transform(kit::strip_bom);
        if (block && is_binary_content(*block)) {
            report.content_type = classify_binary_content(*block);
            return {};
        }
        for (std::uint32_t line_count = 0; block; block = reader.read_block()) {
            evaluate_text(*block, line_count, report);
            if (reader.is_at_end()) {
                break;
            }
            line_count += static_cast<std::uint32_t>(std::ranges::count(*block, '\n'));
        }
        return block.transform([](std::string_view) {});
    }

    void evaluate_text(std::string_view text, std::uint32_t line_offset, FileReport& report) {
        engine::CheckResults results = m_dispatcher.dispatch_event(
            {.event = &m_event,
             .kind = sdk::Event::scan,
             .writes = {
                 {.path = report.path, .real_path = report.path, .added = text, .exact = true}}});
        if (!results.failures.empty()) {
            report.failure = results.failures.front();
            return;
        }
        std::ranges::sort(results.findings, {}, [](const engine::PluginFinding& plugin_finding) {
            return std::tie(plugin_finding.finding.line, plugin_finding.finding.rule);
        });
        const std::string_view block = text;
        const std::vector<sdk::Secret> block_secrets =
            results.findings.empty() ? std::vector<sdk::Secret>()
                                     : m_secret_search.load_detector().find_secrets(block);
        std::uint32_t line_number = 1;
        std::string_view line = kit::take_line(text);
        for (const sdk::Finding& finding :
             results.findings | std::views::transform(&engine::PluginFinding::finding)) {
            for (; line_number < finding.line && !text.empty(); ++line_number) {
                line = kit::take_line(text);
            }
            report.hits.push_back({line_offset + line_number, m_scanner->intern_rule(finding),
                                   format_excerpt(line, block, block_secrets)});
        }
    }

    Scanner* m_scanner;
    engine::CheckDispatcher m_dispatcher;
    engine::SecretSearch m_secret_search;
    Event m_event;
    std::string m_buffer = std::string(k_scan_block_size, '\0');
};

Scanner::Scanner(ScanOptions options)
    : m_options(std::move(options)),
      m_project(get_project_directory({.directory = m_options.directory})) {
    if (has_third_party_scan_check(m_options.plan->get_index())) {
        m_options.thread_count = 1;
    }
}

template <class Item>
std::vector<FileReport> Scanner::scan_in_parallel(std::span<const Item> items) {
    std::vector<FileReport> reports(items.size());
    std::atomic<std::size_t> next_index = 0;
    const auto run_worker = [&] {
        ScanWorker worker(*this);
        for (std::size_t i = next_index++; i < items.size(); i = next_index++) {
            reports[i] = worker.scan_input(items[i]);
            m_options.on_file_scanned();
        }
    };
    std::vector<std::future<void>> futures;
    while (futures.size() + 1 < std::min(m_options.thread_count, items.size())) {
        futures.push_back(std::async(std::launch::async, run_worker));
    }
    run_worker();
    for (std::future<void>& future : futures) {
        future.get();
    }
    return reports;
}

std::vector<FileReport> Scanner::scan_inputs(std::span<const ScanFile> files) {
    return scan_in_parallel(files);
}

std::vector<FileReport> Scanner::scan_inputs(std::span<const FileChange> changes) {
    return scan_in_parallel(changes);
}

const ScanRule* Scanner::intern_rule(const sdk::Finding& finding) {
    ScanRule rule{finding.rule, finding.verdict, finding.reason, finding.rule_file};
    const std::scoped_lock lock(m_rules_mutex);
    return &*m_rules.insert(std::move(rule)).first;
}

} // namespace gatehouse::scan
