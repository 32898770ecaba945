#include "fuzz/stored_data.hpp"

#include "fuzz/assertions.hpp"
#include "plan/reader/plan.hpp"
#include "platform/mach_o.hpp"
#include "snapshot/checkpoint/manifest.hpp"
#include "support/state/store.hpp"

#include <algorithm>

namespace gatehouse::fuzz {

/// Uses `input` as the load commands of a Mach-O bundle, and as mutations of an ELF plugin.
void fuzz_library_readers(std::string_view input) {
    const auto check_library = [](const kit::Result<platform::SharedLibrary>& library) {
        if (library) {
            std::ranges::for_each(library->exported_symbols, assert_readable);
            std::ranges::for_each(library->find_external_dependencies(), assert_readable);
        }
    };
    std::string mach_o;
    for (const std::uint32_t field : {0xfeed'facfU, 1U, 0U, 8U, 3U, 0U, 0U, 0U}) {
        mach_o += kit::pack(field);
    }
    check_library(platform::parse_mach_o(mach_o.append(input), 1));

    static const std::string k_plugin = kit::read_file(SAMPLE_PLUGIN).value();
    std::string elf = k_plugin;
    for (; input.size() >= 3; input.remove_prefix(3)) {
        elf[kit::unpack<std::uint16_t>(input) % elf.size()] = input[2];
    }
    check_library(platform::SharedLibrary::parse_library(elf));
}

/// Decodes `input` as each part of a manifest whose checksum is valid.
void fuzz_manifest_reader(std::string_view input) {
    const auto decode = [](const auto& decoder) {
        try {
            decoder();
        } catch (const std::out_of_range&) { // NOLINT(bugprone-empty-catch): a clean rejection.
        }
    };
    decode([&] {
        const std::string bytes = kit::pack(kit::unpack<snapshot::ProjectState>(input));
        assert_invariant(kit::pack(kit::unpack<snapshot::ProjectState>(bytes)) == bytes);
    });
    decode([&] {
        for (const auto& record : kit::unpack<std::vector<snapshot::DirectoryRecord>>(input)) {
            record.visit_entries([](const snapshot::PackedEntry& entry) {
                assert_readable(entry.get_name());
                assert_readable(entry.unpack_version().content);
            });
        }
    });
}

/// Uses `input` as a complete plan, as an index with a valid checksum, and as mutations of a valid
/// plan.
void fuzz_plan_reader(std::string_view input) {
    constexpr std::string_view k_data = "a check's data";
    const auto read_check_data = [](std::string_view bytes) {
        std::string sections;
        try {
            const plan::Plan loaded(bytes);
            std::ranges::for_each(loaded.get_index().plugins, assert_readable,
                                  &plan::PluginRecord::name);
            for (const plan::CheckRecord& check : loaded.get_index().checks) {
                sections += loaded[check.data];
            }
        } catch (const plan::CorruptPlanError&) {
            return std::optional<std::string>();
        }
        return std::optional(sections);
    };
    plan::PlanEncoder encoder;
    const plan::PlanIndex index{.plugins = {{.name = "a"}},
                                .checks = {{.data = encoder.add_section(k_data)}}};
    std::string plan_data = std::move(encoder).finish_plan(index);
    read_check_data(input);

    const std::size_t trailer_size = 8 + kit::pack(plan::PlanSection{}).size();
    const std::string format = plan_data.substr(plan_data.size() - trailer_size, 8);
    read_check_data(kit::concat(input, format, kit::pack(plan::PlanEncoder().add_section(input))));

    for (; input.size() >= 2; input.remove_prefix(2)) {
        plan_data[static_cast<unsigned char>(input[0]) * plan_data.size() / 256] = input[1];
    }
    assert_invariant(read_check_data(plan_data).value_or(std::string(k_data)) == k_data);
}

/// Uses `input` as the lines of a record whose checksum is valid.
void fuzz_snapshot_parser(std::string_view input) {
    const std::string body = kit::concat("gatehouse snapshot 1\n", input, '\n');
    const auto record =
        snapshot::parse_snapshot(kit::concat(body, "end\t", state::hash_to_hex(body), '\n'));
    assert_invariant(record.has_value());
    const std::string text = snapshot::serialize_snapshot(*record);
    assert_invariant(snapshot::parse_snapshot(text).has_value());
    assert_invariant(snapshot::parse_summary(text, text.size()).has_value());
}

} // namespace gatehouse::fuzz
