@echo off
rem The Makefile's `demo` and `test`, for Windows.
setlocal
cd /d "%~dp0"
set EXTRA=
if "%~1"=="demo" set EXTRA=render
if "%~1"=="test" set EXTRA=dev
if not defined EXTRA echo usage: .\make demo, or .\make test& exit /b 2
if not defined PYTHON set PYTHON=python

call cargo --version >nul 2>&1
if errorlevel 1 echo amble needs Rust 1.89 or later: see https://rustup.rs& exit /b 1
if not exist .venv\Scripts\python.exe "%PYTHON%" -m venv .venv
if errorlevel 1 exit /b 1
.venv\Scripts\python.exe -m pip install --quiet --no-compile --editable ".[%EXTRA%]"
if errorlevel 1 exit /b 1
goto %~1

:demo
.venv\Scripts\python.exe -m amble demo
exit /b %errorlevel%

:test
.venv\Scripts\python.exe -m pip install --quiet --no-deps "anny>=0.6.2,<0.7"
call cargo test --release --quiet --workspace
if errorlevel 1 exit /b 1
.venv\Scripts\python.exe -m pytest -q -n auto --maxprocesses 4 --dist loadfile
exit /b %errorlevel%
