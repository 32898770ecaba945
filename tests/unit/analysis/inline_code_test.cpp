#include "analysis/code/inline_code.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <array>
#include <random>

namespace gatehouse::test {
namespace {

std::vector<std::string> list_call_origins(std::string_view code, analysis::CodeLanguage language) {
    return sdk::abi::each(analysis::analyze_code(code, language).calls,
                          [](const analysis::CodeCall& call) { return call.qualified_name; });
}

} // namespace

TEST_CASE("inline code is read for its calls, through aliases and past strings and comments") {
    using enum analysis::CodeLanguage;
    using OriginList = std::vector<std::string>;
    CHECK(list_call_origins("import shutil as s\ns.rmtree('a')  # os.remove('b')", python) ==
          OriginList{"shutil.rmtree"});
    CHECK(list_call_origins("x = '''\nos.remove('b')\n'''\nprint(x)", python) ==
          OriginList{"print"});
    CHECK(list_call_origins("const {rmSync: r} = require('node:fs'); /* a() */ r(`b()`)",
                            javascript) == OriginList{"fs.rmSync"});
    const analysis::CodeAnalysis code =
        analysis::analyze_code("import os\nd = 'a' + 'b'\nos.remove(os.path.join(d, 'c'))", python);
    CHECK(code.calls.back().arguments.at(0).string == "ab/c");
    CHECK_FALSE(analysis::analyze_code(std::string(1000, '('), python).is_complete);
}

TEST_CASE("a call is still found after any jumble of tokens") {
    constexpr std::array k_tokens{"(",  ")",   "[",   "]", "{",   "}",    ",", ".",
                                  "=",  "=>",  "\n",  "x", "+",   ":",    "f", "in",
                                  "of", "for", "def", "1", "'s'", "const"};
    std::mt19937 random_engine(6);
    for (int iteration = 0; iteration < 2000; ++iteration) {
        std::string code;
        for (auto count = random_engine() % 30; count > 0; --count) {
            code.append(k_tokens.at(random_engine() % k_tokens.size())).push_back(' ');
        }
        code += "\n;0;0;0};0;0\nos.remove('a')";
        INFO(code);
        const auto language = iteration % 2 == 0 ? analysis::CodeLanguage::python
                                                 : analysis::CodeLanguage::javascript;
        CHECK(std::ranges::contains(list_call_origins(code, language), "os.remove"));
    }
}

} // namespace gatehouse::test
