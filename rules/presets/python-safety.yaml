# Python given on the command line or in a heredoc. Script files are not read.
tools:
  bash:
    interpreters:
      python:
        names: [python, python3]
        calls:
          - match: shutil.rmtree
            pathArgsOutside: [/tmp/claude, .]
            decision: deny
            description: Inline Python may remove folders only in the project or /tmp/claude.
            alternative: Name a folder in one of those, as a plain string.
          - match: os.remove|os.unlink|os.rmdir|os.removedirs
            pathArgsOutside: [/tmp/claude, .]
            decision: ask
            description: This code removes a file that may be outside the project.
          - match: '*Path.unlink|*Path.rmdir|*Path.write_*|*.write_text|*.write_bytes'
            decision: ask
            description: This code changes files through pathlib.
          - match: subprocess.*|os.system|os.popen|os.exec*|os.spawn*
            decision: ask
            description: This code runs another program.
          - match: eval|exec|compile|getattr|__import__
            decision: ask
            description: This code decides what to run only as it runs.
          - match: '*.os.*|*.sys.*|*._sys.*|*.codecs.*|json.tool.*|base64.main'
            decision: ask
            description: This code reaches files or programs through another module.
          - match: pickle.load*|marshal.load*|shelve.open|yaml.load|yaml.load_all|yaml.unsafe_*|yaml.full_*
            decision: ask
            description: This way of loading data can run code that the data holds.
          - match: urllib.request.*|requests.*|socket.*|http.client.*
            decision: ask
            description: This code uses the network.
          - match: json.*|re.*|math.*|csv.*|datetime.*|collections.*|itertools.*|base64.*|hashlib.*|uuid.*|yaml.safe_*|yaml.dump*
            decision: allow
        imports:
          - match: ctypes|cffi
            decision: ask
            description: This module calls native code.
        writes:
          outside: [/tmp/claude, .]
          decision: deny
          description: Inline Python may write only in the project or /tmp/claude.
          alternative: Name a file in one of those, as a plain string.
