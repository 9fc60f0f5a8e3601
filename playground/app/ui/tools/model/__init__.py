from playground.app.ui.tools.model.tool import ModelTool

__all__ = ["ModelTool"]
