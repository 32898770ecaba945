// The targets for binary files and for what gatehouse stores.
#pragma once

#include <string_view>

namespace gatehouse::fuzz {

void fuzz_library_readers(std::string_view input);
void fuzz_manifest_reader(std::string_view input);
void fuzz_plan_reader(std::string_view input);
void fuzz_snapshot_parser(std::string_view input);

} // namespace gatehouse::fuzz
