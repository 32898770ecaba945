cmake_minimum_required(VERSION 4.4)
project(protected-branches LANGUAGES C)

find_package(gatehouse 1.0 CONFIG REQUIRED)
gatehouse_add_plugin(protected-branches protected_branches.c)

enable_testing()
gatehouse_test_plugin(protected-branches cases.json)
