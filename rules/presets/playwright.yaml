# The Playwright server: looking at pages is allowed, and acting on them asks.
tools:
  deny:
    - tool: 'mcp__*playwright*browser_run_code_unsafe'
      description: This runs arbitrary code in the Playwright server, outside the page.
      alternative: Use the single browser actions.
  ask:
    - 'mcp__*playwright*browser_click'
    - 'mcp__*playwright*browser_type'
    - 'mcp__*playwright*browser_fill_form'
    - 'mcp__*playwright*browser_select_option'
    - 'mcp__*playwright*browser_press_key'
    - 'mcp__*playwright*browser_hover'
    - 'mcp__*playwright*browser_drag'
    - 'mcp__*playwright*browser_drop'
    - 'mcp__*playwright*browser_file_upload'
    - 'mcp__*playwright*browser_handle_dialog'
    - 'mcp__*playwright*browser_evaluate'
  allow:
    - 'mcp__*playwright*browser_snapshot'
    - 'mcp__*playwright*browser_take_screenshot'
    - 'mcp__*playwright*browser_navigate'
    - 'mcp__*playwright*browser_navigate_back'
    - 'mcp__*playwright*browser_wait_for'
    - 'mcp__*playwright*browser_resize'
    - 'mcp__*playwright*browser_console_messages'
    - 'mcp__*playwright*browser_network_request'
    - 'mcp__*playwright*browser_network_requests'
    - 'mcp__*playwright*browser_tabs'
    - 'mcp__*playwright*browser_close'
