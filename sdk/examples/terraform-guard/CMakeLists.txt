cmake_minimum_required(VERSION 4.4)
project(terraform-guard LANGUAGES CXX)

find_package(gatehouse 1.1 CONFIG REQUIRED)
gatehouse_add_plugin(terraform-guard terraform_guard.cpp)

enable_testing()
gatehouse_test_plugin(terraform-guard cases.json)
